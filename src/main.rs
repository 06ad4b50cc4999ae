fn main() -> std::process::ExitCode {
    snowlink::run()
}
