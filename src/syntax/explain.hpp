// The slow path: from the reason why no form fits to a message.
#pragma once

#include "isa/processor_set.hpp"
#include "syntax/matcher.hpp"

namespace wavesmith::core {

/// `operands` is the text after the mnemonic.
SyntaxError explain(const Matcher& matcher, std::string_view mnemonic, const char* operands, bool advice);

/// What an operand takes, such as "a VGPR, an SGPR or an inline constant".
std::string describe_operand(const Slot& slot, unsigned dwords);

/// Why an operand, spelled `text`, cannot stand in a slot that takes `dwords` registers.
std::string describe_misfit(Misfit misfit, const Slot& slot, unsigned dwords, const std::string& text,
                            const Target& target);

/// The processors that have a mnemonic in some mode, one bit for each.
ProcessorSet processors_with(Mnemonic mnemonic);

/// "; did you mean ...?" for a word that is no mnemonic of the target, or nothing.
std::string suggest_mnemonic(std::string_view word, const Target& target);

}  // namespace wavesmith::core
