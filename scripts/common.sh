# shellcheck shell=bash disable=SC2034
# What the other scripts share: the Debian packages that each job needs, and the Release build.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
build_dir=$root/build

build_packages=(
  g++ cmake ninja-build pkgconf
  libfmt-dev libiberty-dev libmd-dev libmsgpack-dev libutfcpp-dev libxxhash-dev libyaml-dev libzstd-dev rapidjson-dev
  robin-map-dev zlib1g-dev
)
test_packages=(make libgtest-dev libgmock-dev libamd-comgr-dev llvm-22 llvm-22-dev llvm-19 lld-22 clang-22 clang-tools-22 python3)
package_packages=(ccache clang-22 lld-22 dpkg-dev file python3-dev python3-venv)
sanitizer_packages=(libclang-rt-22-dev)
bench_packages=(libbenchmark-dev liblld-22-dev time)
lint_packages=(clang-format-22 clang-tidy-22 git python3-dev python3-venv shellcheck)

# Installs those of the named packages that are missing. Without apt, that is left to the user.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local installed package missing=() as_root=()
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq </dev/null
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" </dev/null
}

# Configures $build_dir with the given options. A build that exists keeps its generator.
configure() {
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$build_dir" --log-level=WARNING "$@"
}

# For a second build, which takes the generator from the first instead of compiling its own, and compiles each
# folder as one unit.
configure_beside() {
  build_dir=$root/build configure -DWAVESMITH_TESTS=ON
  build_dir=$root/build build --target isagen
  configure -DWAVESMITH_TESTS=ON -DWAVESMITH_ISAGEN="$root/build/isagen" -DCMAKE_UNITY_BUILD=ON "$@"
}

# Takes the sanitizers and the optimisation flag.
configure_sanitized() {
  configure_beside -DWAVESMITH_INSTALL=OFF -DWAVESMITH_SANITIZE="$1" -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_CXX_FLAGS="$2" -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_COMPILER_LAUNCHER= \
    -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld
}

build() {
  cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@"
}
