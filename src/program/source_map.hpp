// Where in a source each instruction and declaration of an assembled object stands.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assembler/assembler.hpp"
#include "program/program.hpp"

namespace wavesmith::core {

/// It watches the assembler at work, and must not outlive it.
class SourceMap : public InstructionObserver {
 public:
  void instruction(Assembler& as, const Instruction& instruction, Place place, Position position) override;
  void datum(Place place, Position position) override { lines_.push_back({place, position}); }
  void kernel(std::string_view name, const KernelSettings& settings, Position position) override;
  void metadata(Position position) override { metadata_ = position; }
  void finished(Assembler& as) override;
  void restarted() override { *this = {}; }

  /// Gives the functions of the assembled object what only the source knows.
  void attach(const ElfFile& file, Program& program);

  [[nodiscard]] Assembler& assembler() const { return *as_; }
  /// The assembler's section, or 0 if it has no code.
  [[nodiscard]] SectionId section_of(Site site) const {
    return site.section < section_ids_.size() ? section_ids_[site.section] : 0;
  }
  /// Of the instruction at a site, or else of the last one before it.
  [[nodiscard]] Position position_of(Site site) const;
  /// Of the instruction that starts so many bytes after a label, if one does. This needs no `attach`.
  [[nodiscard]] Position position_after(std::string_view label, std::uint32_t distance) const;
  /// Of the first instruction or datum that refers to a symbol.
  [[nodiscard]] Position first_reference(std::string_view symbol) const;
  /// Of a kernel's `.amdhsa_kernel` block, if it has one.
  [[nodiscard]] std::optional<Position> descriptor_position(std::string_view kernel) const;
  [[nodiscard]] Position metadata_position() const { return metadata_; }
  /// The line in the main file: that of the instruction, or of the macro call that led to it. 0 if there is none.
  [[nodiscard]] std::uint32_t main_line(Site site) const;

 private:
  struct Line {
    Place place;
    Position position;
    std::optional<bool> wave32;  // none for data
  };
  struct Declaration {
    unsigned vgprs, sgprs;
    Position position;
  };

  [[nodiscard]] const Line* line_at(Site site) const;
  [[nodiscard]] const Line* line_at(SectionId section, std::uint64_t offset) const;

  Assembler* as_ = nullptr;
  std::vector<Line> lines_;
  std::map<std::string, Declaration, std::less<>> kernels_;
  Position metadata_;
  mutable std::optional<std::map<std::string_view, Position>> references_;  // made when first needed
  std::vector<SectionId> section_ids_;                                      // by the file's indices
};

}  // namespace wavesmith::core
