#!/bin/bash
# unpack-clover.sh DIR [SUITE]: unpacks Mesa's Clover and its radeon shim into DIR, and installs nothing, since its libclc
# would replace the one that amdopt uses. SUITE is bookworm (Mesa 22.3, the default) or bookworm-backports (25.0).
#   DIR/run PROGRAM...    starts a program, such as `amdopt exec`, with that Clover as its only OpenCL driver
set -eu
suite=${2:-bookworm}
mkdir -p "$1"/{apt/lists/partial,root,icd}
cd "$1"
mirror=$(apt-get indextargets --format='$(REPO_URI)' 'Label: Debian' | head -n 1)
printf "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror %s main\n" bookworm bookworm-backports >apt/sources.list
get=(apt-get -qq -oDir::Etc::SourceList="$PWD/apt/sources.list" -oDir::Etc::SourceParts=- -oDir::State::Lists="$PWD/apt/lists"
  -oDir::Cache="$PWD/apt" -oAPT::Sandbox::User="$(id -un)")
"${get[@]}" update
(cd apt && "${get[@]}" download "mesa-opencl-icd/$suite" mesa-drm-shim/bookworm-backports \
  {libclc-15,libclc-15-dev,libclang-common-15-dev,libclang-cpp15,libllvm15,libllvmspirvlib15}/bookworm)
for package in apt/*.deb; do dpkg-deb -x "$package" root; done

lib=$PWD/root/usr/lib/x86_64-linux-gnu
echo "$lib/libMesaOpenCL.so.1" >icd/mesa.icd
# Clover has no setting for the folder of libclc, so a name of the same length leads to ours.
sed -i 's|/usr/lib/clc/|/dev/fd/9////|g' "$lib/libMesaOpenCL.so.1.0.0"
cat >run <<END
#!/bin/sh
export OCL_ICD_VENDORS='$PWD/icd' LD_LIBRARY_PATH='$lib' GALLIUM_PIPE_SEARCH_DIR='$lib/gallium-pipe' MESA_SHADER_CACHE_DISABLE=true
export CLOVER_EXTRA_BUILD_OPTIONS='-I$PWD/root/usr/include' CLOVER_EXTRA_COMPILE_OPTIONS='-I$PWD/root/usr/include'
exec "\$@" 9<'$PWD/root/usr/lib/clc'
END
chmod +x run
