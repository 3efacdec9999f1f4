// Names in isa/ that the interface shows are promises to its users, so each must be in the docs.
#include <gmock/gmock.h>

#include <set>
#include <sstream>
#include <string>

#include "base/io/files.hpp"
#include "wavesmith/database.hpp"

namespace wavesmith {
namespace {

TEST(PublicNames, EachEncodingAndOperandIsDocumented) {
  std::set<std::string_view> encodings, operands;
  for (const Target& target : processors()) {
    for (const std::string_view mnemonic : mnemonics(target)) {
      for (const Form& form : forms(target, mnemonic)) {
        encodings.insert(form.encoding);
        for (const FormOperand& operand : form.operands) operands.insert(operand.name);
      }
    }
  }
  ASSERT_THAT(encodings, testing::Contains("vop1+sdwa"));
  std::set<std::string> names(operands.begin(), operands.end());
  for (const std::string_view encoding : encodings) {
    std::istringstream parts{std::string(encoding)};
    for (std::string part; std::getline(parts, part, '+');) names.insert(part);
  }
  const core::InputFile docs = core::InputFile::binary("docs/info.md");
  const std::string_view section = docs.text().substr(docs.text().find("## Names of encodings and operands"));
  std::erase_if(names,
                [&](const std::string& name) { return section.find('`' + name + '`') != std::string_view::npos; });
  EXPECT_THAT(names, testing::IsEmpty()) << "add these to the names in docs/info.md";
}

}  // namespace
}  // namespace wavesmith
