//! The end of a verb's help.

pub fn example(arguments: &str) -> String {
    let lines: Vec<String> = arguments.lines().map(|line| format!("  campaign-ledger {line}")).collect();
    format!("Example:\n{}", lines.join("\n"))
}
