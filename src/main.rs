//! The `longhouse` binary.

fn main() -> std::process::ExitCode {
    longhouse::main()
}
