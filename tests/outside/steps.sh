# shellcheck shell=bash
# What .ci/run and all.sh share. They run in the project's root, on Debian 12.

# step NAME COMMAND...: runs it unless STEPS is a pattern that the name does not match, and prints its time.
step() {
    local name=$1 start=$SECONDS status=0
    [[ $name =~ ${STEPS:-.} ]] || return 0
    echo "== $name"
    # In a subshell of its own, since a shell ignores `set -e` in whatever it tests.
    set +e
    (set -e; "${@:2}")
    status=$?
    set -e
    printf '== %s: %d s%s\n' "$name" $((SECONDS - start)) "$([ $status = 0 ] || echo ", FAILED")"
    [ $status = 0 ] || failed+=("$name")
    [ $status = 0 ] || [ -n "${goes_on:-}" ] || exit $status
}
failed=()

install_packages() {
    local packages=(clang-22 llvm-22 llvm-22-tools mlir-22-tools lld-22 libclc-22 libclc-22-dev)
    packages+=(glslang-tools libegl1 libgl1 libgl1-mesa-dri chromium)
    packages+=(clang-tools-22 piglit clblast-tests libblas3 hashcat)
    packages+=(llvm-22-dev clang-14 clang-19 llvm-19 valgrind g++)
    apt-get update -qq
    dpkg -s "${packages[@]}" > /dev/null 2>&1 || apt-get install -y -qq --no-install-recommends "${packages[@]}"
    python3 -m venv target/venv
    target/venv/bin/pip install --quiet z3-solver==5.5.0.0 ruff mypy pillow numpy PyOpenGL playwright pyopencl mako \
        'tinygrad==0.14.*' ziglang maturin
}
export PATH="$PWD/target/venv/bin:$PATH"

# install_wheel PROFILE
install_wheel() {
    rm -rf target/wheels
    maturin build --quiet --profile "$1" --compression-method stored --out target/wheels
    pip install --quiet --force-reinstall target/wheels/*.whl
}

embedders() {
    python3 tests/test_python.py
    CC=clang-22 examples/tinygrad_device.py
    tests/outside/c_interface.py "$@"
}

# prove AMDOPT FLAG...: the list of what is not proved may only shrink. It holds for this version of z3, under any load.
prove() {
    "$1" prove "${@:2}" > target/verdicts
    tail -n 1 target/verdicts
    sed -n "s/^[^ ]* \('.*\) is tested: .*/\1/p" target/verdicts | diff testdata/prove/Inputs/unproved.txt -
}
