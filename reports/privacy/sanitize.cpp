#include "reports/privacy/sanitize.h"

#include <algorithm>
#include <map>
#include <set>

#include "reports/privacy/string_walker.h"

namespace tmprof {
namespace {

// Fields that hold tmprof's own words, or a version that could pass for an address.
bool is_vocabulary(std::string_view field) {
  return field == "id" || field == "kind" || field == "format" || field == "java_version" ||
         field == "flink_version" || field == "unit" || field == "fingerprint" || field == "explained_by";
}

// What the catalogue has worded. Any other text is cleaned, so that a new field is too.
std::set<const std::string*> sentences_of(const Diagnosis& diagnosis) {
  std::set<const std::string*> sentences;
  for (const Finding& finding : diagnosis.findings) {
    sentences.insert(&finding.headline);
    for (const auto* texts : {&finding.chain, &finding.actions, &finding.will_not_help}) {
      for (const std::string& text : *texts) sentences.insert(&text);
    }
    for (const auto* facts : {&finding.evidence, &finding.changes}) {
      for (const Fact& fact : *facts) sentences.insert(&fact.text);
    }
  }
  for (const JobSummary& job : diagnosis.jobs) {
    if (job.verdict) sentences.insert(&job.verdict->headline);
  }
  for (const MissingEvidence& gap : diagnosis.missing) {
    sentences.insert(&gap.what);
    sentences.insert(&gap.capture);
  }
  return sentences;
}

// A copy of the table in which some names are changed. Frames and stacks that become equal merge.
void rename_frames(StackView& view, const std::map<std::string_view, std::string>& renamed) {
  const Symbols& old = *view.symbols;
  const auto symbols = std::make_shared<Symbols>();
  const auto copy_name = [&](NameId id) {
    const auto found = renamed.find(old.name(id));
    return symbols->intern(found == renamed.end() ? old.name(id) : std::string_view(found->second));
  };
  std::vector<FrameId> frames(old.frame_count());
  std::vector<FrameOwner> owners(old.frame_count() + symbols->frame_count());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    Frame frame = old.frame(static_cast<FrameId>(i));
    frame.function = copy_name(frame.function);
    frame.file = copy_name(frame.file);
    frames[i] = symbols->intern(frame);
    FrameOwner& owner = owners[index_of(frames[i])];
    owner = std::max(owner, view.owners[i]);  // of frames that merge, any but the same one in every run
  }
  std::vector<StackId> stacks(old.stack_count(), StackId::Empty);
  for (std::size_t i = 1; i < stacks.size(); ++i) {
    const auto id = static_cast<StackId>(i);
    stacks[i] = symbols->push(stacks[index_of(old.caller(id))], frames[index_of(old.leaf(id))]);
  }
  for (SampleSet& set : view.sets) {
    for (ViewSample& sample : set.samples) {
      sample.stack = stacks[index_of(sample.stack)];
      sample.guilty_from = stacks[index_of(sample.guilty_from)];
    }
  }
  view.owners = std::move(owners);
  view.symbols = symbols;
}

}  // namespace

Sanitizer::Sanitizer(Redaction redaction, const RuleBook& rules) {
  if (redaction != Redaction::None) redactor_.emplace();
  if (redaction == Redaction::Strict) pseudonyms_.emplace(rules);
}

bool Sanitizer::may_change(std::string_view text) const { return redactor_ || may_hold_credentials(text); }

std::string Sanitizer::cleaned(std::string_view text) {
  std::string out = mask_credentials(std::string(text));
  if (redactor_ && !out.empty()) out = redactor_->redact(out);
  return pseudonyms_ ? pseudonyms_->replace(out) : out;
}

std::string Sanitizer::cleaned_frame(std::string_view frame) {
  std::string out = mask_credentials(std::string(frame));
  if (redactor_) out = redactor_->redact_frame(out);
  return pseudonyms_ ? pseudonyms_->replace(out) : out;
}

void Sanitizer::learn(const Diagnosis& diagnosis) {
  if (pseudonyms_) pseudonyms_->learn(diagnosis);
  if (!redactor_) return;
  Redactor& redactor = *redactor_;
  redactor.learn_jvms(diagnosis.jvms);
  for_each_string(diagnosis, [&](std::string_view field, const std::string& text) {
    if (field == "jvm" || field == "taskmanager" || field == "taskmanagers")
      redactor.learn(text, "taskmanager");
    if (field == "path" || field == "files") redactor.learn(mask_credentials(text), "file");
  });
  for (const ViewThread& thread : diagnosis.stacks.threads) redactor.learn(thread.taskmanager, "taskmanager");
  for_each_string(diagnosis, [&](std::string_view field, const std::string& text) {
    if (field == "text" || field == "failure" || field == "message" || field == "system")
      redactor.learn_hosts(mask_credentials(text));
  });
}

void Sanitizer::clean(Diagnosis& diagnosis, Sentences sentences) {
  std::set<const std::string*> spared;
  if (sentences == Sentences::AreClean) {
    spared = sentences_of(diagnosis);
  } else {
    learn(diagnosis);
  }
  for_each_string(diagnosis, [&](std::string_view field, std::string& text) {
    if (!may_change(text) || spared.contains(&text)) return;
    text = field == "function"    ? cleaned_frame(text)
           : is_vocabulary(field) ? mask_credentials(text)
                                  : cleaned(text);
  });
  for (InputSummary& input : diagnosis.inputs) input.source.jvm_hint.clear();
  clean(diagnosis.stacks);
}

void Sanitizer::clean(StackView& stacks) {
  if (!stacks.symbols) return;
  for (ViewThread& thread : stacks.threads) {
    for_each_string(thread, [this](std::string_view, std::string& text) {
      if (may_change(text)) text = cleaned(text);
    });
  }

  // In the order of names, because ids differ from run to run and stand-ins must not.
  const Symbols& symbols = *stacks.symbols;
  std::map<std::string_view, std::string> renamed;
  for (std::size_t i = 0; i < symbols.frame_count(); ++i) {
    const Frame& frame = symbols.frame(static_cast<FrameId>(i));
    const std::string_view name = symbols.name(frame.function);
    if (may_change(name)) renamed.try_emplace(name);
    if (pseudonyms_) renamed.try_emplace(symbols.name(frame.file));
  }
  for (auto& [name, new_name] : renamed) new_name = cleaned_frame(name);
  std::erase_if(renamed, [](const auto& entry) { return entry.first == entry.second; });
  if (!renamed.empty()) rename_frames(stacks, renamed);
}

}  // namespace tmprof
