#!/bin/bash
# all.sh [PATTERN]: installs what it needs on Debian 12, then runs every outside suite and every benchmark in full, on a release
# build. That takes hours. With a pattern, it runs only the steps whose names match; those called `setup-` must have run once.
# It also needs micromamba and cargo-fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
. tests/outside/steps.sh
STEPS=${1:-.} goes_on=1
corpus=target/corpus open=target/corpus/open rocm=(--rocm target/rocm)

corpora() {
    benches/corpus.py benches/piglit.toml $corpus/piglit --cpu cypress cayman tahiti gfx803 gfx900
    benches/corpus.py benches/open.toml $open --cpu cypress cayman gfx803 gfx900
    benches/corpus.py benches/open.toml $corpus/unoptimized --cpu gfx900 -O0
    benches/hip_corpus.py benches/hip.toml $open
    benches/vulkan/setup.sh target/vulkan
    benches/vulkan_corpus.py target/vulkan
}

step setup-packages install_packages
step setup-build cargo build --release --locked
step setup-wheel install_wheel release
step setup-corpora corpora
step setup-rocm tests/outside/unpack-rocm.sh target/rocm
step setup-clover tests/outside/unpack-clover.sh target/clover

step prover prove target/release/amdopt --cache "$(mktemp -d)"
for cpu in cypress cayman tahiti gfx803 gfx900; do
    step piglit-$cpu benches/piglit.py $corpus/piglit --cpu $cpu
    step llc-piglit-$cpu benches/piglit.py $corpus/piglit --cpu $cpu --llc
done
for suite in hip faults python clblast hashcat api hiptests hipcub; do
    step rocm-$suite tests/outside/rocm.py "${rocm[@]}" --cpu gfx906 $suite
done
for cpu in gfx803 gfx900 gfx906; do
    step rocm-piglit-$cpu tests/outside/rocm.py "${rocm[@]}" --cpu $cpu piglit
done
step rocm-beside-llc tests/outside/beside_llc.py $open "${rocm[@]}"
for suite in dispatch faults piglit api; do
    step clover-$suite tests/outside/clover.py $suite --clover target/clover --corpus $open/cypress
done

step shaders-mesa benches/shaders.py --shim "$PWD/target/clover/root/usr/lib/x86_64-linux-gnu/libradeon_noop_drm_shim.so"
step shaders-real benches/real_shaders.py
for cpu in rv770 cypress; do
    step shaders-generated-$cpu benches/shader_tests.py generated --cpu $cpu
    step shaders-written-$cpu benches/shader_tests.py written --cpu $cpu
done
step shaders-compute benches/shader_tests.py compute --cpu gfx900
step shaders-lavapipe tests/outside/lavapipe.py target/vulkan

step objects benches/objects.py $open --cpu gfx900
for cpu in cypress gfx900; do
    step round-trips-$cpu benches/round_trips.py $open --cpu $cpu
done
step census benches/census.py
step producers tests/outside/producers.py
step embedders embedders
step manual tests/outside/manual.py "${rocm[@]}" --clover target/clover
step install tests/outside/install.py "${rocm[@]}"
step random-programs benches/campaign.py --count 10000
step injected-faults benches/inject.py
step fuzz .fuzz/run 600

for cpu in cypress cayman gfx803 gfx900 gfx906; do
    step bench-score-$cpu benches/score.py $open --cpu $cpu --runs 2
done
for cpu in cypress gfx803 gfx900 gfx906; do
    step bench-executed-$cpu benches/executed.py $open --cpu $cpu
done
step bench-executed-unoptimized benches/executed.py $open --cpu gfx900 --unoptimized $corpus/unoptimized
for cpu in cypress gfx900; do
    step bench-llc-O0-$cpu benches/score.py $open --cpu $cpu --runs 2 --llc-level 0
    for flag in --fuel=0 --level-by-level -O3; do
        step bench-egraph-$cpu$flag benches/score.py $open --cpu $cpu --flag=$flag
    done
    step bench-instructions-$cpu benches/instructions.py $open --cpu $cpu --each --only 'to_ycbcraf$|m01400_s04|m17400_s04'
    step bench-simulator-$cpu benches/simulator.py $open --cpu $cpu
    step bench-phases-$cpu cargo bench --bench phases -- $open/$cpu
done
step bench-in-process cargo bench --bench in_process -- $open/gfx900
step bench-aco benches/aco.py target/vulkan target/vulkan/open
step bench-aco-frugal benches/aco.py target/vulkan target/vulkan/open --flag=--fuel=0
step bench-aco-plain benches/aco.py target/vulkan target/vulkan/plain
step bench-aco-loops benches/aco.py target/vulkan target/vulkan/open --loops 'mul_mat_vec_q(4_0|8_0|4_k|6_k)'
step bench-tinygrad env LLVM_PATH="$(llvm-config-22 --libdir)/libLLVM.so" benches/tinygrad_time.py
# Three shapes grow by more, as docs/performance.md says.
step bench-scaling benches/scaling.py --instructions --only '^(?!live|gotos|carried)'
step bench-scaling-spills benches/scaling.py --instructions --only '^(live|gotos)' --most 45
step bench-scaling-carried benches/scaling.py --instructions --only '^carried' --sizes 1000 10000 --most 120

echo "== all: $SECONDS s${failed[*]:+; FAILED: ${failed[*]}}"
[ ${#failed[@]} = 0 ]
