//! Turns a binary's help texts into an `Interface`: its subcommands, arguments, flags, the flags'
//! listed values and their variables.

use super::Interface;
use crate::harness::Deployment;

pub fn describe(deployment: &Deployment) -> Interface {
    let mut interface = Interface::default();
    add_command(&mut interface, deployment, &[]);
    interface
}

fn add_command(interface: &mut Interface, deployment: &Deployment, words: &[&str]) {
    let command = [&["snowlink"], words].concat().join(" ");
    let help = deployment.run(&[words, &["-h"]].concat());
    interface.offer(&command);
    add_usage(interface, &command, &help);
    for entry in entries(&help) {
        let first_word = entry.text.split(' ').next().unwrap();
        match entry.heading {
            "Commands:" if first_word == "help" => {}
            "Commands:" => add_command(interface, deployment, &[words, &[first_word]].concat()),
            "Arguments:" => add_values(interface, &format!("{command} argument"), &entry.text),
            _ => add_flag(interface, &command, &entry.text),
        }
    }
}

/// The usage line names every argument, and those flags that are required. What is optional
/// stands in square brackets.
fn add_usage(interface: &mut Interface, command: &str, help: &str) {
    let usage = help.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap();
    // The binary's file may have any name, so the command's words are skipped by their number.
    let mut words = usage.split(' ').skip(command.split(' ').count());
    let mut position = 0;
    while let Some(word) = words.next() {
        if word.starts_with('-') {
            interface.require(format!("{command} {word}"), command);
            let _value_name = words.next();
        } else if word == "<COMMAND>" {
            interface.require(format!("{command} subcommand"), command);
        } else if word != "[OPTIONS]" && word != "[COMMAND]" {
            position += 1;
            let argument = format!("{command} argument {position}");
            interface.offer(&argument);
            if word.starts_with('<') {
                interface.require(argument, command);
            }
        }
    }
}

/// `text` is like `-l, --listen <ADDRESS> What it does [env: SNOWLINK_LISTEN]`.
fn add_flag(interface: &mut Interface, command: &str, text: &str) {
    let names = text.split(' ').take_while(|word| word.starts_with('-'));
    for name in names.map(|name| name.trim_end_matches(',')) {
        interface.offer(format!("{command} {name}"));
        // A setting is a flag of every command. Without the command, these are listed only once.
        add_values(interface, name, text);
        if let Some(variable) = note(text, "env") {
            interface.offer(format!("{name} has the variable {variable}"));
        }
    }
}

fn add_values(interface: &mut Interface, input: &str, text: &str) {
    for value in note(text, "possible values").into_iter().flat_map(|list| list.split(", ")) {
        interface.offer(format!("{input} may be {value}"));
    }
}

/// The text of a note like `[env: SNOWLINK_LISTEN]`.
fn note<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("[{label}: "))?;
    rest.split(']').next()
}

/// A subcommand, argument or flag with its description, on one line.
struct Entry<'a> {
    heading: &'a str,
    text: String,
}

fn entries(help: &str) -> Vec<Entry<'_>> {
    /// Where a flag without a short name starts. A line that starts further in continues an entry.
    const ENTRY_INDENT: usize = 6;
    let mut entries: Vec<Entry> = Vec::new();
    let mut heading = "";
    for line in help.lines().filter(|line| !line.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        match indent {
            0 => heading = line,
            1..=ENTRY_INDENT => entries.push(Entry { heading, text: line.trim().into() }),
            _ => entries.last_mut().unwrap().text.extend([" ", line.trim()]),
        }
    }
    entries
}
