fn main() -> std::process::ExitCode {
    longhouse::main()
}
