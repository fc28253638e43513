//! The `schlieren` command.

fn main() -> std::process::ExitCode {
    schlieren::cli::main(std::env::args_os()).into()
}
