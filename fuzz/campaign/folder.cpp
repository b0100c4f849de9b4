#include "fuzz/campaign/folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>

#include "core/findings/folder.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "fuzz/campaign/codec.hpp"
#include "fuzz/campaign/page.hpp"

namespace diffdnn {
namespace {

namespace fs = std::filesystem;

// An empty file that marks the folder as diffdnn's, and that its writer locks.
constexpr const char* kMarker = ".diffdnn";
constexpr const char* kRecord = "campaign.json";
// Where the folder of a finding is made, so that it appears whole or not at all.
constexpr const char* kStage = ".findings.draft";

bool is_shard_folder(const fs::path& path) {
  return path.filename().string().starts_with("shard-") && fs::is_directory(path) &&
         (fs::exists(path / kMarker) || fs::is_empty(path) || fs::exists(path / kRecord));
}

// What a write leaves if it is killed.
void remove_drafts(const fs::path& folder) {
  for (const fs::path& entry : entries_of(folder))
    if (entry.extension() == ".draft" && entry.filename().string().starts_with('.')) fs::remove_all(entry);
}

std::set<std::string> ids_in(const std::vector<Finding>& findings) {
  std::set<std::string> ids;
  for (const Finding& finding : findings)
    if (finding.status != Status::fixed) ids.insert(finding.id);
  return ids;
}

void add_unrecorded_findings(const fs::path& folder, Record& record) {
  const auto own = std::ranges::find(record.runs, record.own_run, &Run::id);
  if (own == record.runs.end()) return;
  std::set<std::string> recorded;
  for (const Run& run : record.runs) recorded.merge(ids_in(run.findings));
  for (const fs::path& entry : entries_of(folder / "findings"))
    if (!recorded.contains(entry.filename()) && fs::exists(entry / "finding.json"))
      own->findings.push_back(read_finding(entry).finding);
}

const Host& host_of(const Record& record, const Finding& finding) {
  for (const Run& run : record.runs)
    if (std::ranges::contains(run.findings, finding.id, &Finding::id)) return run.host;
  return this_host();
}

}  // namespace

std::set<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  return {fs::directory_iterator(folder, error), fs::directory_iterator()};
}

void require_own_folder(const fs::path& out) {
  if (!fs::exists(out) || fs::exists(out / kMarker) || fs::exists(out / kRecord)) return;
  if (!fs::is_directory(out)) refuse("--out {}: is a file; name a new or empty folder", out.string());
  for (const fs::path& entry : entries_of(out))
    if (!is_shard_folder(entry) && entry.filename() != kMarker)
      refuse("--out {}: holds '{}', which diffdnn did not write; name a new or empty folder", out.string(),
             entry.filename().string());
}

fs::path folder_of(const fs::path& out, const Shard& shard) {
  return shard.count == 0 ? out : out / fmt::format("shard-{}-of-{}", shard.index, shard.count);
}

std::vector<fs::path> campaign_folders(const fs::path& path) {
  std::vector<fs::path> folders{path};
  std::ranges::copy_if(entries_of(path), std::back_inserter(folders), is_shard_folder);
  std::erase_if(folders, [](const fs::path& folder) { return !fs::exists(folder / kRecord); });
  return folders;
}

void require_campaign(const fs::path& path) {
  if (campaign_folders(path).empty())
    refuse("{}: holds no campaign; name the --out folder of `diffdnn fuzz`", path.string());
}

std::optional<Record> load_record(const fs::path& folder) {
  const fs::path file = folder / kRecord;
  if (!fs::exists(file)) return std::nullopt;
  const std::string text = read_file(file);
  Record record;
  try {
    record = decode_record(text);
  } catch (const InputError& error) {
    refuse("{}: {}", file.string(), error.what());
  }
  add_unrecorded_findings(folder, record);
  return record;
}

Record load_merged(std::span<const fs::path> paths) {
  Record merged;
  fs::path first;
  for (const fs::path& path : paths) {
    require_campaign(path);
    for (const fs::path& folder : campaign_folders(path)) {
      Record record = load_record(folder).value();
      if (first.empty()) {
        first = folder;
      } else if (record.fingerprint != merged.fingerprint) {
        refuse("{} and {} tested different builds of oneDNN ({} and {}); report on them apart",
               first.string(), folder.string(), merged.library.version, record.library.version);
      }
      merge(merged, std::move(record));
    }
  }
  return merged;
}

OutFolder::OutFolder(fs::path path) : path_(std::move(path)) {
  require_own_folder(path_);
  std::error_code error;
  fs::create_directories(path_, error);
  lock_ = FileDescriptor(open((path_ / kMarker).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock_.get() < 0)
    throw SetupError(
        fmt::format("cannot write {}: {}", path_.string(), std::strerror(error ? error.value() : errno)));
  // Unlike flock's, this lock works over NFS, and forked workers do not inherit it.
  const struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(lock_.get(), F_SETLK, &whole) != 0 && (errno == EACCES || errno == EAGAIN)) {
    refuse("{}: is in use by another diffdnn; wait for it, or choose another --out", path_.string());
  }
  remove_drafts(path_);
  for (const fs::path& finding : entries_of(path_ / "findings")) remove_drafts(finding);
}

void OutFolder::save_record(const Record& record) const { write_file(path_ / kRecord, encode(record)); }

void OutFolder::save_finding(const Record& record, const Finding& finding) const {
  const Sighting sighting{finding, record.library, host_of(record, finding)};
  const fs::path folder = path_ / "findings" / finding.id;
  if (fs::exists(folder)) {
    write_finding(path_, sighting);
    return;
  }
  const fs::path draft = write_finding(path_ / kStage, sighting);
  fs::create_directories(folder.parent_path());
  fs::rename(draft, folder);
  fs::remove_all(path_ / kStage);
}

void OutFolder::save_report(const Record& record) const {
  const auto findings = distinct_findings(record);
  write_file(path_ / "summary.json", encode_summary(record, findings));
  write_file(path_ / "report.html", render_page(record, findings));
}

void OutFolder::save_all(const Record& record) const {
  save_record(record);
  save_report(record);
  const auto findings = distinct_findings(record);
  const auto ids = ids_in(findings);
  for (const Finding& finding : findings)
    if (ids.contains(finding.id)) save_finding(record, finding);
  for (const fs::path& entry : entries_of(path_ / "findings"))
    if (!ids.contains(entry.filename()) && fs::exists(entry / "finding.json")) fs::remove_all(entry);
}

void write_results(const fs::path& out, const LibraryInfo& library, const Tally& tally,
                   std::span<const Finding> findings) {
  const Run run{.host = this_host(), .tally = tally, .findings = {findings.begin(), findings.end()}};
  OutFolder(out).save_report({.library = library, .runs = {run}});
}

}  // namespace diffdnn
