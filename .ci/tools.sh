# Sourced by the run scripts: installs what is missing, and builds quietly.
# Everything goes to standard error, so that a script's standard output is its program's.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=${MAPSIDE_JOBS:-$(getconf _NPROCESSORS_ONLN)}
conda=${MAPSIDE_CONDA:-${XDG_CACHE_HOME:-$HOME/.cache}/mapside}

# exclusively NAME COMMAND...: scripts that run side by side take turns at an installer.
exclusively() {
  mkdir -p "$conda"
  (
    if command -v flock >/dev/null; then flock 9; fi
    "${@:2}" 9>&-
  ) 9>"$conda/$1.lock"
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300)
  [[ $EUID == 0 ]] || apt=(sudo "${apt[@]}")
  "${apt[@]}" update && "${apt[@]}" --no-install-recommends install "$@"
}

# Without apt this only warns: the step that needs the package then names what it lacks.
install_packages() {
  echo "Installing $*" >&2
  if ! command -v apt-get >/dev/null || ! exclusively apt apt_install "$@" >/dev/null; then
    echo "Could not install: $*" >&2
  fi
}

# need_command COMMAND PACKAGE...
need_command() { command -v "$1" >/dev/null || install_packages "${@:2}"; }

has_header() { echo "#if !__has_include(<$1>)
#error
#endif" | "${CXX:-c++}" -x c++ -E - >/dev/null 2>&1; }

# need_header HEADER PACKAGE...
need_header() { has_header "$1" || install_packages "${@:2}"; }

# A package that another script is still installing does not count.
need_packages() {
  local states
  states=$(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>/dev/null) &&
    ! grep -qvx installed <<<"$states" || install_packages "$@"
}

need_build_tools() {
  need_command "${CXX:-c++}" g++
  need_command cmake cmake
  need_command make make
}

conda_install() {
  [[ -e $conda/$1/complete ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install ${*:2} from conda-forge" >&2
    return 1
  fi
  quietly micromamba create -y -p "$conda/$1" -c conda-forge "${@:2}" && touch "$conda/$1/complete"
}

# need_conda NAME PACKAGE... puts conda-forge packages in $conda/NAME.
need_conda() { [[ -e $conda/$1/complete ]] || exclusively conda conda_install "$@"; }

# $conda/python: the other systems, for tests and benchmarks, with Arrow C++ and its headers.
need_python() { need_conda python python-duckdb polars pyarrow pandas numpy matplotlib-base; }

need_compression() {
  need_header isa-l/igzip_lib.h libisal-dev
  need_header zstd.h libzstd-dev
}

# The libraries of compressed.hpp, json.hpp and parquet.hpp. Sets $format_libraries to their linker flags.
need_formats() {
  need_compression
  need_header simdjson.h libsimdjson-dev
  need_python
  local lib=$conda/python/lib
  format_libraries="-lisal -lzstd -lsimdjson '$lib'/lib{parquet.so,arrow.so,stdc++.so.6} -Wl,-rpath,'$lib'"
}

# From version 21, clang-tidy no longer walks the standard library's templates.
need_linters() { need_conda lint clang-tools=22.1 clang-22 llvm-openmp python=3.13 ruff mypy; }

need_local_mpi() {
  need_command mpicxx openmpi-bin libopenmpi-dev
  local setting
  while read -r setting; do export "${setting?}"; done < <(grep '^[A-Z]' "$root/.ci/local_mpi.env")
}

# Open MPI's headers, as system headers so that their warnings are not ours.
mpi_flags() { echo "-DOMPI_SKIP_MPICXX $(mpicxx.openmpi --showme:compile | sed 's/-I/-isystem /g')"; }

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

# Sets $boost to a directory with Boost's headers: conda-forge's if possible, else Debian's.
need_benchmark_libraries() {
  need_header benchmark/benchmark.h libbenchmark-dev
  need_header absl/container/flat_hash_map.h libabsl-dev
  boost=$conda/boost/include
  need_conda boost libboost-headers=1.91 && return
  need_header boost/unordered/unordered_flat_map.hpp libboost1.81-dev
  boost=/usr/include
}

# Sets $scratch to a directory that goes when the script ends.
need_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# refuses TEXT COMMAND...: the command must fail, and mention the text.
refuses() {
  local output
  output=$("${@:2}" 2>&1) && fail "succeeded: ${*:2}"
  [[ $(tr -s ' \n' ' ' <<<"$output") == *"$1"* ]] || fail "'$1' is not in: $output"
}

# run_steps "ALL STEPS" [STEP...] calls the functions named, or all of them.
run_steps() {
  local step start
  for step in ${2+"${@:2}"}; do
    [[ " $1 " == *" $step "* ]] || fail "'$step' is not a step; they are: $1"
  done
  for step in $([[ $# == 1 ]] && echo "$1" || echo "${@:2}"); do
    start=$SECONDS
    "$step"
    echo "== $step: passed in $((SECONDS - start)) s"
  done
}

# Runs each line of standard input as a command, one for each CPU at a time.
in_parallel() { xargs --delimiter '\n' --max-args 1 --max-procs "$jobs" bash -euo pipefail -c; }
