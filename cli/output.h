// Files that appear whole or not at all. Failures throw, with the path and the reason.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "reports/output_file.h"

namespace tmprof {

// How the name of every temporary file starts.
inline constexpr std::string_view kTemporaryPrefix = ".tmprof-unfinished-";

// Writes every file below `folder` under a temporary name, then renames them in order, so that a full disk
// leaves an earlier run's files as they were. Makes the folders that it needs.
void write_files(const std::filesystem::path& folder, const std::vector<OutputFile>& files);
// The same for one file. A device or a pipe is written to directly.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// Whether the file carries the signature of reports/version.h near its start or its end.
bool written_by_tmprof(const std::filesystem::path& path);
// Removes the temporary files that a killed run left in `folder`.
void remove_leftovers(const std::filesystem::path& folder);

// Whether `path` is `folder` or lies below it, with links followed. Neither need exist.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

std::string read_file(const std::filesystem::path& path);

}  // namespace tmprof
