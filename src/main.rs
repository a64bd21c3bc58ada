//! The `beget` program.

fn main() -> std::process::ExitCode {
    beget::main()
}
