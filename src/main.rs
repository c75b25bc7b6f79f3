fn main() -> std::process::ExitCode {
    longhouse::cli::main()
}
