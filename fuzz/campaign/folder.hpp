// A campaign's folder. campaign.json holds the record; summary.json and report.html are made from it. A
// finding's folder is written the moment it is confirmed, so it may be ahead of the record.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "core/support/posix.hpp"
#include "fuzz/campaign/record.hpp"

namespace diffdnn {

// None if there is no such folder.
std::set<std::filesystem::path> entries_of(const std::filesystem::path& folder);

// Throws InputError unless `out` is missing, empty, or holds only what diffdnn wrote.
void require_own_folder(const std::filesystem::path& out);

// `out` itself, or the shard's own folder in it.
std::filesystem::path folder_of(const std::filesystem::path& out, const Shard& shard);
// Those that hold a record: `path`, then its shards' folders.
std::vector<std::filesystem::path> campaign_folders(const std::filesystem::path& path);
// Throws InputError if there are none.
void require_campaign(const std::filesystem::path& path);
// None if the folder has no record. Throws InputError.
std::optional<Record> load_record(const std::filesystem::path& folder);
// Merges all the campaigns in and under `paths`. Throws InputError if one has none, or the libraries differ.
Record load_merged(std::span<const std::filesystem::path> paths);

// The sole right to write a folder, until its process ends. The writes throw SetupError.
class OutFolder {
 public:
  // Throws InputError if it holds something else, or is in use.
  explicit OutFolder(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }

  void save_record(const Record& record) const;
  void save_finding(const Record& record, const Finding& finding) const;
  // summary.json and report.html.
  void save_report(const Record& record) const;
  // All of the above. It leaves a folder for each of the record's findings that fails, and no other.
  void save_all(const Record& record) const;

 private:
  std::filesystem::path path_;
  FileDescriptor lock_;
};

// Writes summary.json and report.html for findings that no campaign made.
void write_results(const std::filesystem::path& out, const LibraryInfo& library, const Tally& tally,
                   std::span<const Finding> findings);

}  // namespace diffdnn
