#include "cli/frame/many_files.hpp"

#include <algorithm>
#include <filesystem>

#include "base/naming_errors.hpp"
#include "cli/frame/terminal.hpp"
#include "object/container/container.hpp"

namespace wavesmith::cli {
namespace {

namespace fs = std::filesystem;

void add_folder(std::vector<NamedFile>& files, const fs::path& folder, bool sources) {
  std::error_code error;
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator each(folder, error); !error && each != fs::directory_iterator(); each.increment(error))
    entries.push_back(*each);
  if (error) files.push_back({folder, false, core::format("cannot read {}: {}", folder.string(), error.message())});
  std::sort(entries.begin(), entries.end());
  for (const fs::directory_entry& entry : entries) {
    const fs::path& path = entry.path();
    if (path.filename().string().starts_with('.') || entry.is_symlink(error)) continue;
    if (entry.is_directory(error)) add_folder(files, path, sources);
    if (!entry.is_regular_file(error)) continue;
    try {
      if ((sources && (path.extension() == ".s" || path.extension() == ".asm")) || core::names_container(path))
        files.push_back({path, true});
    } catch (const Error& problem) {
      files.push_back({path, false, problem.what()});
    }
  }
}

}  // namespace

std::vector<NamedFile> find_files(std::span<const std::string> operands, bool sources) {
  std::vector<NamedFile> files;
  for (const std::string& operand : operands) {
    const std::size_t before = files.size();
    std::error_code error;
    if (operand != "-" && fs::is_directory(operand, error)) {
      add_folder(files, operand, sources);
    } else {
      files.push_back({operand});
    }
    if (files.size() == before)
      files.push_back(
          {operand, false, core::format("{} has no {}binaries", operand, sources ? "sources and no " : "")});
  }
  return files;
}

FileOutcome attempt(const NamedFile& file, const std::function<void()>& work, std::string& message) {
  message = file.problem;
  try {
    if (!message.empty()) return FileOutcome::failed;
    work();
    return FileOutcome::done;
  } catch (const core::NoMatch& error) {
    if (file.is_optional) return FileOutcome::passed_over;
    message = error.what();
  } catch (const Error& error) {
    message = error.what();
  }
  return FileOutcome::failed;
}

bool for_each_file(std::span<const NamedFile> files, const std::function<void(const std::string& path)>& work) {
  bool ok = true, any = false;
  for (const NamedFile& file : files) {
    std::string message;
    const FileOutcome outcome = attempt(file, [&] { work(file.path); }, message);
    if (outcome == FileOutcome::failed) print_error(message);
    ok &= outcome != FileOutcome::failed;
    any |= outcome != FileOutcome::passed_over;
  }
  if (!any) print_error(nothing_found);
  return ok && any;
}

}  // namespace wavesmith::cli
