#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| amdopt::fuzz::llvm_ir(bytes));
