#include "reports/markup/view.h"

#include "reports/text/append.h"
#include "tests/support/catch.h"

namespace tmprof::view_test {

TEST_CASE("text cannot pass for a view's markup") {
  const std::string forged = std::string(1, '\1') + "0\1<b>";
  View view;
  view.html("first", {"<i>"}).html("none", {}).text("name", forged);
  view.add("items").html("cell", {"<td>"});
  const Markup page = std::move(view).render(
      "{{{first}}}7{{name}}{{#none}}x{{/none}}{{#items}}{{{cell}}}{{{first}}}{{/items}}");
  CHECK(page.text == R"(<i>7\x010\x01&lt;b&gt;<td><i>)");
}

TEST_CASE("decimals are rounded, and keep their zeros") {
  std::string out;
  append_all(out, Decimal{0.04, 1}, " ", Decimal{9.96, 1}, " ", Decimal{100, 2}, " ", Decimal{0.051, 2}, " ",
             -3);
  CHECK(out == "0.0 10.0 100.00 0.05 -3");
}

}  // namespace tmprof::view_test
