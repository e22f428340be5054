# shellcheck shell=bash
# Finds the tools that ./dev needs and installs the missing ones, saying so first. With everything
# in place, nothing here uses the network.

cache=${WARPCHECK_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/warpcheck}
offline=false
# nvcc comes without conda's compilers, and uses the system's. Only tests need the others.
cuda_compiler_packages=(cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cccl cuda-cupti-dev)
cuda_packages=("${cuda_compiler_packages[@]}" libcublas-dev cuda-driver-dev cuda-nvrtc-dev)
apt_lists_are_fresh=false

say() { printf 'dev: %s\n' "$*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

# at_least VERSION OLDEST
at_least() { [[ -n $1 ]] && printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort; }

# The first version number in what a command prints, or nothing if it does not run.
version_of() { "$@" 2>/dev/null | grep -oE '[0-9]+\.[0-9]+' | sed -n 1p || true; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    say "this needs root, and there is no sudo. As root, run: $*"
    return 1
  fi
}

# apt_install PACKAGE...
apt_install() {
  if $offline || ! have apt-get; then
    say "missing, by their Debian names: $*"
    return 1
  fi
  say "installing with apt-get: $*"
  if ! $apt_lists_are_fresh; then
    as_root apt-get -qq update || return
    apt_lists_are_fresh=true
  fi
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install "$@" \
    >/dev/null
}

# Sets `conda` to a client that can install from conda-forge.
find_conda() {
  for conda in micromamba "$cache/micromamba/bin/micromamba" mamba conda; do
    have "$conda" && return
  done
  conda=$cache/micromamba/bin/micromamba
  say "there is no micromamba, mamba or conda"
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv ca-certificates || return
  say "installing micromamba into $cache/micromamba, by way of py-rattler from PyPI"
  local venv=$cache/bootstrap
  python3 -m venv --clear "$venv" &&
    "$venv/bin/pip" install --quiet 'py-rattler>=0.9,<1' &&
    "$venv/bin/python" tools/dev/get_micromamba.py "$cache/micromamba"
  rm -rf "$venv"
  have "$conda" && return
  say "could not install micromamba. Put it on PATH as https://mamba.readthedocs.io describes"
  return 1
}

# conda_environment NAME PACKAGE...: makes $cache/NAME hold these packages from conda-forge.
conda_environment() {
  local prefix=$cache/$1 conda
  shift
  [[ $(cat "$prefix/.packages" 2>/dev/null) == "$*"* ]] && return
  if $offline; then
    say "missing from $prefix, by their conda-forge names: $*"
    return 1
  fi
  find_conda || return
  say "installing from conda-forge into $prefix: $*"
  local verb=create
  [[ -d $prefix/conda-meta ]] && verb=install
  "$conda" $verb --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" &&
    echo "$*" >"$prefix/.packages"
}

# conda_program NAME PACKAGE PROGRAM...: puts these programs on PATH, and no others of the package.
conda_program() {
  local name=$1 package=$2 program
  shift 2
  conda_environment "$name" "$package" || return
  mkdir -p "$cache/$name/path"
  for program; do ln -sf "../bin/$program" "$cache/$name/path/$program"; done
  PATH=$cache/$name/path:$PATH
}

query_gpus() { nvidia-smi --query-gpu="$1" --format=csv,noheader 2>/dev/null | grep -E '^[0-9]' || true; }

set_up_cuda() {
  [[ -n ${CUDACXX:-} ]] && return
  local nvcc
  for nvcc in nvcc "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc"; do
    if at_least "$(version_of "$nvcc" --version)" 12.6; then
      CUDACXX=$(command -v "$nvcc")
      export CUDACXX
      return
    fi
  done
  local driver release=12.9
  driver=$(version_of query_gpus driver_version)
  if [[ -z $driver ]] || at_least "$driver" 580; then release=13.0; fi
  conda_environment "cuda-$release" "cuda-version=$release" "${cuda_packages[@]}" ||
    die "could not install the CUDA toolkit"
  export CUDACXX=$cache/cuda-$release/bin/nvcc
}

# Compilers, CMake and Ninja. The libraries are CMake's to find: see `configure` in ./dev.
set_up_build_tools() {
  local missing=()
  have "${CXX:-g++}" || missing+=(g++)
  have cmake || missing+=(cmake)
  have ninja || missing+=(ninja-build)
  have make || missing+=(make)
  have git || missing+=(git)
  have python3 || missing+=(python3)
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}" || die "could not install the build tools"

  if [[ -z ${CXX:-} ]] && ! at_least "$(version_of g++ -dumpfullversion)" 12; then
    have g++-12 || apt_install g++-12 || die "warpcheck needs GCC 12 or later"
    export CXX=g++-12 CUDAHOSTCXX=g++-12
  fi
  at_least "$(version_of cmake --version)" 3.25 ||
    conda_program cmake 'cmake>=3.25' cmake ctest cpack || die "warpcheck needs CMake 3.25 or later"
  set_up_cuda
}

# CUTLASS is only headers. Its kernels are what some tests measure.
set_up_cutlass() {
  [[ -n ${CUTLASS_ROOT:-} ]] && return
  conda_environment cutlass cutlass=4.3.5 && export CUTLASS_ROOT=$cache/cutlass
}

# The trace backend is built only with the Compute Sanitizer API, which many toolkits leave out. Its
# wheel is NVIDIA's own, and conda-forge lacks some versions.
set_up_sanitizer_api() {
  local toolkit release prefix
  toolkit=$(dirname "$(realpath "$CUDACXX")")/..
  [[ -z ${SanitizerAPI_ROOT:-} && ! -d $toolkit/compute-sanitizer/include ]] || return 0
  release=$("$CUDACXX" --version | grep -oP 'release \K[0-9.]+')
  prefix=$cache/sanitizer-api-$release
  if ! at_least "$release" 13.0; then
    conda_environment "sanitizer-api-$release" cuda-sanitizer-api=12.9 || return
    export SanitizerAPI_ROOT=$prefix
    return
  fi
  if [[ ! -d $prefix/nvidia ]]; then
    $offline && say "missing from $prefix, by its PyPI name: nvidia-cuda-sanitizer-api" && return 1
    python3 -m pip --version &>/dev/null || apt_install python3-pip || return
    say "installing nvidia-cuda-sanitizer-api $release from PyPI into $prefix"
    python3 -m pip install --quiet --no-deps --target "$prefix" \
      "nvidia-cuda-sanitizer-api==$release.*" || return
  fi
  export SanitizerAPI_ROOT=$prefix/nvidia/cu${release%.*}
}

# ccache, and what a few tests need. CMake disables a test whose tool is missing, which CI
# does not accept.
set_up_test_tools() {
  local complete=true
  have ccache || apt_install ccache || true
  have chromium || have chromium-browser || have google-chrome || apt_install chromium ||
    complete=false
  have actionlint || conda_program actionlint actionlint actionlint || complete=false
  have nvdisasm || conda_program nvdisasm cuda-nvdisasm=13.0 nvdisasm || complete=false
  python3 -c 'import yaml' 2>/dev/null || { apt_install python3-yaml && python3 -c 'import yaml'; } ||
    complete=false
  set_up_cutlass || complete=false
  set_up_sanitizer_api || complete=false
  $complete && return
  [[ -z ${CI:-} ]] || die "could not install the tools that the tests need"
  say "going on without the tests that need those"
}

# Distributions' clang-tidy is too old for CUDA 13.
set_up_linters() {
  conda_environment lint clang-tools=22 clang=22 ruff=0.16 mypy=2.3 shellcheck=0.11 ||
    die "could not install the linters"
}
