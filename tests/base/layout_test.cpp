// The folders under src/ are layers, in the order of the table in docs/architecture.md.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace wavesmith::test {
namespace {

namespace fs = std::filesystem;

// Of each line that starts with `prefix`, what follows up to a slash.
std::vector<std::string> folders_after(std::string_view prefix, const fs::path& file) {
  std::vector<std::string> folders;
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with(prefix))
      folders.push_back(line.substr(prefix.size(), line.find('/', prefix.size()) - prefix.size()));
  }
  return folders;
}

TEST(Layout, AFolderIncludesOnlyThoseAboveIt) {
  const std::vector<std::string> layers = folders_after("| `src/", "docs/architecture.md");
  int includes = 0;
  for (const fs::directory_entry& folder : fs::directory_iterator("src")) {
    const auto own = std::ranges::find(layers, folder.path().filename().string());
    ASSERT_NE(own, layers.end()) << folder << " is not in docs/architecture.md";
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder)) {
      if (!file.is_regular_file()) continue;
      for (const std::string& used : folders_after("#include \"", file)) {
        ++includes;
        EXPECT_TRUE(used != ".." && std::find(own + 1, layers.end(), used) == layers.end())
            << file << " includes " << used;
      }
    }
  }
  EXPECT_GT(includes, 100);
}

TEST(Layout, PublicHeadersIncludeOnlyEachOther) {
  for (const fs::directory_entry& file : fs::directory_iterator("include/wavesmith"))
    EXPECT_THAT(folders_after("#include \"", file), testing::Each("wavesmith")) << file;
}

TEST(Layout, NoFolderHasOverThirtyFiles) {
  for (const fs::directory_entry& folder : fs::recursive_directory_iterator("src")) {
    if (!folder.is_directory()) continue;
    const auto is_file = [](const fs::directory_entry& entry) { return entry.is_regular_file(); };
    EXPECT_LE(std::count_if(fs::directory_iterator(folder), fs::directory_iterator(), is_file), 30) << folder;
  }
}

}  // namespace
}  // namespace wavesmith::test
