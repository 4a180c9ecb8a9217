fn main() -> std::process::ExitCode {
    amdopt::main()
}
