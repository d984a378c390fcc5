// Credentials, stand-ins and redacted captures.
#include "reports/privacy/capture_redactor.h"
#include "reports/privacy/sanitize.h"
#include "tests/support/catch.h"
#include "tests/unit/reports/example.h"

namespace tmprof::privacy_test {

const RuleBook& rules() {
  static const RuleBook built_in = RuleBook::built_in();
  return built_in;
}

TEST_CASE("credentials are masked") {
  for (const char* text : {
           "jdbc:mysql://app:hunter2@db:3306/orders",
           "mongodb://app:a@b/hunter2@db/orders",
           "redis://:hunter2@cache:6379",
           "https://hunter2@git.example.com/repo",
           "jdbc:oracle:thin:scott/hunter2@db:1521:orcl",
           "jdbc:postgresql://db/orders?user=app&password=hunter2&ssl=true",
           "jdbc:sqlserver://db;user=sa;Pwd=hunter2;encrypt=true",
           "-Djavax.net.ssl.keyStorePassword=hunter2 -Xmx1g",
           "-Ds3.secret-key=hunter2",
           "-Dfs.azure.account.key.shop.blob.core.windows.net=hunter2",
           "AWS_SECRET_ACCESS_KEY=hunter2",
           "s3.access-key: hunter2",
           "WITH ('password' = 'my hunter2', 'url' = 'x')",
           R"({"api_key": "my hunter2"})",
           R"({\"password\":\"hunter2\"})",
           R"(PlainLoginModule required username="app" password="my hunter2";)",
           "Authorization: Basic hunter2==",
           "sent Bearer hunter2.abcdef",
           "java -jar job.jar --db-password hunter2",
           "https://shop.blob.example.com/a?sv=1&sig=hunter2",
           "https://maps.example.com/geo?key=hunter2",
           "<password>hunter2</password>",
           "<db:apiKey type=\"x\"><![CDATA[hunter2]]></db:apiKey>",
           "<name>fs.s3a.secret.key</name><value>hunter2</value>",
           R"(<property name="password" value="hunter2"/>)",
           R"({"key": "s3.secret-key", "value": "hunter2"})",
           "rejected: Bearer hunter2",
           "Bearer token: hunter2",
           "CREATE USER app IDENTIFIED BY 'my hunter2'",
           "ALTER USER app IDENTIFIED BY hunter2",
           "create user app identified with sha256_password by 'hunter2'",
           "CREATE ROLE app WITH PASSWORD 'hunter2'",
           "next=db%3Fpassword%3Dhunter2%26ssl%3Dtrue",
           "url=jdbc%3Amysql%3A%2F%2Fapp%3Ahunter2%40db",
           "PASSWORD => hunter2",
           "connect(password => 'my hunter2')",
           "Loading configuration property: s3.access-key, hunter2",
           "token eyJhbGciOiJub25l.eyJhunter2abc.c2ln",
       }) {
    INFO(text);
    CHECK_THAT(mask_credentials(text), !ContainsSubstring("hunter2"));
  }
  CHECK(mask_credentials("id AKIAIOSFODNN7EXAMPLE, ASIAIOSFODNN7EXAMPLE") == "id ***, ***");
  CHECK(mask_credentials("x://db/a?password=b&ssl=true") == "x://db/a?password=***&ssl=true");
}

TEST_CASE("what only looks like a credential is left alone") {
  for (const char* text :
       {"Sink: access_token: Writer", "Tokenizer -> Sink: tokens", "auth::token::next",
        "com.example.PasswordEncoder.encode", "http://geo:8080/a?mail=b@c.d", "hot key: 17",
        "GroupAggregate(key=[user], select=[token])", "pekko.tcp://flink@jobmanager:6123/user",
        "Source: auth -> Map", "no bearer token was sent", "a job is identified by its id",
        "Access denied (using password: YES)"}) {
    CHECK(mask_credentials(text) == text);
  }
}

TEST_CASE("hosts, addresses and paths get stable stand-ins") {
  Redactor redactor;
  redactor.learn("worker-a", "taskmanager");
  redactor.learn("dumps", "taskmanager");
  CHECK(redactor.redact("10.0.3.1:6122 and 10.0.3.2, then 10.0.3.1.") ==
        "address-1:6122 and address-2, then address-1.");
  CHECK(redactor.redact("[fd00:10:244::5]:80") == "[address-3]:80");
  CHECK(redactor.redact("hdfs://nn:8020/ckpt/7 failed") == "hdfs://host-1:8020/path-1 failed");
  CHECK(redactor.redact("Connection refused: geo/10.0.3.2:443") ==
        "Connection refused: host-2/address-2:443");
  CHECK(redactor.redact("db.prod.example.com is down") == "host-3 is down");
  CHECK(redactor.redact("kafka-0.kafka:9092") == "host-4:9092");
  CHECK(redactor.redact("cannot open /opt/flink/a.jar (denied)") == "cannot open /path-2 (denied)");
  CHECK(redactor.redact(R"(at C:\flink\log)") == "at path-3");
  CHECK(redactor.redact("worker-a, not worker-ab") == "taskmanager-1, not worker-ab");
  CHECK(redactor.redact("dumps") == "taskmanager-2");
  CHECK(redactor.redact_frame("/opt/jdk/lib/libjvm.so") == "libjvm.so");
  for (const char* text : {"12 of 12 dumps at 14:05:00", "com.example.io.Geo.fetch (Geo.java:34)",
                           "Map (1/2)#0", "Async I/O at 40 MB/s", "java.net.SocketException: reset",
                           "set `state.backend.type: rocksdb`", "-Xlog:gc*:file=gc.log:time,uptime",
                           "Flink 1.20.1", "tmprof collect --rest http://JOBMANAGER:8081"}) {
    CHECK(redactor.redact(text) == text);
  }
}

TEST_CASE("sentences that were cleaned as they were worded keep tmprof's own words") {
  Diagnosis diagnosis = test::example_diagnosis();
  diagnosis.findings[0].chain = {"Pseudonymizer.token: few keys"};
  diagnosis.events[0].text = "token: hunter2";
  Sanitizer(Redaction::None, rules()).clean(diagnosis, Sentences::AreClean);
  CHECK(diagnosis.verdict().chain[0] == "Pseudonymizer.token: few keys");
  CHECK(diagnosis.events[0].text == "token: ***");
}

TEST_CASE("a name has one pseudonym however it is spelt, and what Flink named stays") {
  Diagnosis diagnosis = test::example_diagnosis();
  diagnosis.tasks.push_back({.name = "Source: clicks[1] -> Calc[2] -> (Map, 订单 <v2>: Writer)"});
  Pseudonyms names(rules());
  names.learn(diagnosis);
  CHECK(names.replace("Enrich -> Score (1/2)#0 of orders") == "Operator1 -> Operator2 (1/2)#0 of Job1");
  CHECK(names.replace(R"(task_name="Enrich____Score")") == R"(task_name="Operator1____Operator2")");
  CHECK(names.replace(diagnosis.tasks.back().name) ==
        "Source: Operator4[1] -> Calc[2] -> (Map, Operator5: Writer)");
  CHECK(names.replace("Sink: out timed out") == "Sink: Operator3 timed out");
  CHECK(names.replace("com.example.GeoLookup$Cache.get(GeoLookup.java:3)") ==
        "com.owner1.Class1$Class2.get(Class1.java:3)");
  CHECK(names.replace("[Lcom/example/GeoLookup;") == "[Lcom/owner1/Class1;");
  CHECK(names.replace("Cannot cast com.example.model.Order") == "Cannot cast com.owner1.package1.Class3");
  for (const char* text :
       {"org.apache.flink.runtime.taskmanager.Task.run", "java.util.regex.Pattern$Curly.match",
        "state.backend.type: rocksdb", "taskmanager.Status.JVM.Memory"})
    CHECK(names.replace(text) == text);
}

TEST_CASE("a redacted file keeps its format") {
  CaptureRedactor redactor(test::example_diagnosis(), Redaction::Strict, rules());
  redactor.learn("Connect to geo.corp:443 failed\nJob audit (5e20cb6b0f357591171dfcca2eea09de) switched");
  CHECK(redactor.redact_file(
            "audit: geo.corp is down\r\n\tat java.base@11.0.20.1/java.lang.Thread.run(Thread.java:8)\r\n",
            false) ==
        "Job2: host-2 is down\r\n\tat java.base@11.0.20.1/java.lang.Thread.run(Thread.java:8)\r\n");
  CHECK(
      redactor.redact_file(
          R"([{"key": "s3.secret-key", "value": "a"}, {"name": "x\nEnrich -\u003e Score", "n": 1)", false) ==
      R"([{"key": "s3.secret-key", "value": "***"}, {"name": "x\nOperator1 -> Operator2", "n": 1)");
  CHECK(redactor.redact_file("[Score tid=7];com/example/GeoLookup.fetch;/opt/jdk/libjvm.so 12\n", true) ==
        "[Operator2 tid=7];com/owner1/Class1.fetch;libjvm.so 12\n");
  CHECK(redactor.redact_path("worker-a/logs/gc.log") == "host-1/logs/gc.log");
}

}  // namespace tmprof::privacy_test
