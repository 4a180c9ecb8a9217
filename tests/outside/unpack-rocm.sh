#!/bin/bash
# unpack-rocm.sh DIR: unpacks AMD's HIP and OpenCL runtimes from Debian 13 into DIR, and installs nothing. It writes:
#   DIR/run PROGRAM...    starts an ELF program on those libraries. It passes LD_PRELOAD on, and puts LD_LIBRARY_PATH first.
#   DIR/hipcc CHIP SOURCE OUTPUT [CLANG FLAG...]    builds a HIP program with clang-22. Needs clang-tools-22 and lld-22.
#   DIR/source/           HIP's own tests, and hipCUB's examples.
set -eu
mkdir -p "$1"/{apt/lists/partial,apt/archives/partial,root,icd,source,hip/{bin,include}}
cd "$1"
mirror=$(apt-get indextargets --format='$(REPO_URI)' 'Label: Debian' | head -n 1)
printf "%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s trixie main\n" deb "$mirror" deb-src "$mirror" >apt/sources.list
: >apt/status
get=(apt-get -qq -oDir::Etc::SourceList="$PWD/apt/sources.list" -oDir::Etc::SourceParts=- -oDir::State::Lists="$PWD/apt/lists"
  -oDir::State::Status="$PWD/apt/status" -oDir::Cache="$PWD/apt" -oAPT::Sandbox::User="$(id -un)")
"${get[@]}" update
"${get[@]}" install --download-only --no-install-recommends libamdhip64-dev libhsakmt-dev libamd-comgr-dev rocm-opencl-icd \
  ocl-icd-libopencl1 rocm-device-libs-17 libclang-common-17-dev clinfo libhipcub-dev librocprim-dev
for package in apt/archives/*.deb; do dpkg-deb -x "$package" root; done
(cd source && "${get[@]}" source --download-only rocm-hipamd hipcub && for archive in *.orig*.tar.*z; do tar -xf "$archive"; done)

lib=$PWD/root/usr/lib/x86_64-linux-gnu
echo "$lib/libamdocl64.so" >icd/amd.icd
ln -sfn "$PWD"/root/usr/include/{hip,hsa,hipcub,rocprim} hip/include/
printf 'HIP_VERSION_MAJOR=5\nHIP_VERSION_MINOR=7\nHIP_VERSION_PATCH=1\n' >hip/bin/.hipVersion
cat >run <<END
#!/bin/sh
OCL_ICD_VENDORS='$PWD/icd' exec '$lib/ld-linux-x86-64.so.2' --library-path "\${LD_LIBRARY_PATH:+\$LD_LIBRARY_PATH:}"'$lib' "\$@"
END
cat >hipcc <<END
#!/bin/bash
set -e
# These libraries want to be told things that clang-22 no longer links in.
chip=\${1%%:*}
clang++-22 -x hip --offload-arch="\$1" -O2 -w -mcode-object-version=5 -D__AMDGCN_WAVEFRONT_SIZE=64 --rocm-path='$PWD/hip' \\
  --rocm-device-lib-path='$PWD/root/usr/lib/llvm-17/lib/clang/17/amdgcn/bitcode' \\
  --hip-device-lib={hip,ocml,ockl,oclc_{daz_opt_off,unsafe_math_off,finite_only_off,correctly_rounded_sqrt_on}}.bc \\
  --hip-device-lib=oclc_{wavefrontsize64_on,isa_version_"\${chip#gfx}",abi_version_500}.bc "\${@:4}" -c "\$2" -o "\$3.o"
c++ "\$3.o" '$lib/libamdhip64.so.5' -Wl,--allow-shlib-undefined -o "\$3"
END
chmod +x run hipcc
