// What `check` and `analyze` work on. A source is assembled and then read like any other object, so that both kinds
// of input get the same answers; only the names of places differ.
#pragma once

#include <functional>
#include <map>

#include "analysis/check.hpp"
#include "api/cpp/assemble.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith {

/// Remembers where in a source each instruction and declaration stands.
class SourceMap final : public core::InstructionObserver {
 public:
  void instruction(core::Assembler& as, const core::Instruction& instruction, core::Place place,
                   core::Position position) override;
  void kernel(std::string_view name, const core::KernelSettings& settings, core::Position position) override;
  void metadata(core::Position position) override { metadata_ = position; }
  void finished(core::Assembler& as) override;
  void restarted() override { *this = {}; }

  /// Gives the routines of the assembled object what only the source knows.
  void attach(const core::ElfFile& file, core::ObjectCode& program);

  [[nodiscard]] core::Assembler& assembler() const { return *as_; }
  /// Of the instruction at a site, or else of the last one before it.
  [[nodiscard]] core::Position position_of(core::Site site) const;
  [[nodiscard]] core::Position position_of(const core::Problem& problem) const;
  /// Of the instruction that starts so many bytes after a label, if one does. This needs no `attach`.
  [[nodiscard]] core::Position position_after(std::string_view label, std::uint32_t distance) const;

 private:
  struct Line {
    core::Place place;
    core::Position position;
    bool wave32;
  };
  struct Declaration {
    unsigned vgprs, sgprs;
    core::Position position;
  };

  [[nodiscard]] const Line* line_at(core::Site site) const;
  [[nodiscard]] const Line* line_at(core::SectionId section, std::uint64_t offset) const;
  [[nodiscard]] core::Position first_reference(std::string_view symbol) const;

  core::Assembler* as_ = nullptr;
  std::vector<Line> lines_;
  std::map<std::string, Declaration, std::less<>> kernels_;
  core::Position metadata_;
  mutable std::optional<std::map<std::string_view, core::Position>> references_;  // made when first needed
  std::vector<core::SectionId> section_ids_;                                      // by the file's indices
};

struct Examined {
  std::string name;
  const core::ElfFile& file;
  core::Target target;
  core::ObjectCode program;
  const SourceMap* source = nullptr;
  std::optional<std::vector<std::string_view>> chosen;  // sorted

  [[nodiscard]] bool is_chosen(std::string_view routine) const;
  [[nodiscard]] std::uint64_t address_of(core::Site site) const {
    return program.sections[site.section].address + site.offset;
  }
};

using Examiner = std::function<void(const Examined&)>;

void visit_object(const CodeObject& object, const CheckOptions& options, const Examiner& visit);
void visit_unit(const core::Unit& unit, const std::string& name, SourceMap& map, const CheckOptions& options,
                const Examiner& visit);

/// Visits a source, or each chosen object of a binary. Returns the assembler's messages, and adds what it read to
/// `files`.
std::vector<Diagnostic> visit_input(const AssemblyInput& input, const CheckOptions& options, const Examiner& visit,
                                    std::vector<std::string>& files);

/// `assemble_unit`, with the findings among the assembler's own messages.
core::Unit assemble_checked(const AssemblyInput& input, std::string_view text, const AssembleOptions& options);

bool has_error(std::span<const Diagnostic> diagnostics);

}  // namespace wavesmith
