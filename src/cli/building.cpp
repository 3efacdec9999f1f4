#include "cli/building.hpp"

#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "base/format.hpp"
#include "base/io/files.hpp"
#include "base/thread_pool.hpp"
#include "cli/assembling.hpp"

namespace wavesmith::cli {
namespace {

core::FileLedger ledger_for(const Arguments& arguments, std::span<const Job> jobs) {
  core::FileLedger ledger = arguments.files();
  if (arguments.operands().empty()) ledger.add_inputs({&jobs[0].inputs[0].name, 1});
  for (const Job& job : jobs) {
    ledger.add_output(job.output);
    if (job.depfile) ledger.add_output(job.depfile->path);
  }
  return ledger;
}

// The depfile goes first: a new output beside an old depfile would pass for up to date.
void commit(const Job& job, const Assembly& result, core::OutputFile& output) {
  if (job.depfile) core::write_file(job.depfile->path, core::bytes_of(depfile_text(*job.depfile, result.files)));
  output.commit();
}

template <typename Work>
void noting_errors(Assembly& result, Work work) {
  try {
    work();
  } catch (const Error& error) {
    result.ok = false;
    result.diagnostics.push_back({.message = error.what()});
  }
}

std::vector<Assembly> assemble_each(std::span<const Job> jobs, const AssembleOptions& options,
                                    const Producer& produce) {
  constexpr std::size_t progress_step = 64;
  const bool shows_progress = jobs.size() > progress_step && isatty(STDERR_FILENO) != 0;
  std::atomic<std::size_t> done = 0;
  std::vector<Assembly> results(jobs.size());
  core::parallel_for(jobs.size(), options.threads, [&](std::size_t i) {
    noting_errors(results[i], [&] { results[i] = produce(jobs[i].inputs, options); });
    if (const std::size_t count = ++done; shows_progress && count % progress_step == 0) {
      std::fputs(core::format("\r{} of {} files", count, jobs.size()).c_str(), stderr);
    }
  });
  if (shows_progress) std::fputs("\r\033[K", stderr);
  return results;
}

}  // namespace

Assembly assemble_plainly(std::span<const AssemblyInput> inputs, const AssembleOptions& options) {
  return assemble(inputs, options);
}

int build(const Arguments& arguments, const Job& job, AssembleOptions options, const Producer& produce) {
  core::FileLedger ledger = ledger_for(arguments, {&job, 1});
  core::OutputFile file(job.output, options.output == Output::code_object);
  options.write = [&](std::span<const std::uint8_t> bytes) {
    if (options.output != Output::text && file.is_terminal())
      throw UsageError("the output is binary, so name a file for it with -o");
    file.write(bytes);
  };
  const Assembly result = produce(job.inputs, options);
  const int status = show_messages(result);
  ledger.add_inputs(result.files);
  if (result.ok) commit(job, result, file);
  return status;
}

// One job's output may be what another includes, so all of them wait in memory. Messages wait too, so that their order
// does not depend on the threads.
int build_batch(const Arguments& arguments, std::span<const Job> jobs, const AssembleOptions& options,
                const std::string& folder, const Producer& produce) {
  core::FileLedger ledger = ledger_for(arguments, jobs);
  std::vector<Assembly> results = assemble_each(jobs, options, produce);
  for (const Assembly& result : results) ledger.add_inputs(result.files);
  std::error_code failure;
  if (!folder.empty()) std::filesystem::create_directories(folder, failure);
  if (failure) core::throw_error("cannot make the folder '{}': {}", folder, failure.message());
  core::parallel_for(jobs.size(), options.threads, [&](std::size_t i) {
    if (!results[i].ok) return;
    noting_errors(results[i], [&] {
      core::OutputFile file(jobs[i].output, options.output == Output::code_object);
      file.write(results[i].bytes);
      commit(jobs[i], results[i], file);
    });
  });
  int status = 0;
  for (const Assembly& result : results) status |= show_messages(result);
  return status;
}

}  // namespace wavesmith::cli
