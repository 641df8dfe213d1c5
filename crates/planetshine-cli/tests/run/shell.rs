//! The command as a citizen of a shell.

use std::process::Stdio;

use clap::CommandFactory;

use super::*;

#[test]
fn every_command_has_an_example_that_parses_and_a_completion() {
    let completions = stdout(&planetshine(".", "completions zsh").assert().success());
    for command in planetshine_cli::Arguments::command().get_subcommands() {
        let name = command.get_name();
        let help = stdout(&planetshine(".", &format!("{name} --help")).assert().success());
        let (_, examples) = help.rsplit_once("\nExample").unwrap_or_else(|| panic!("{name}"));
        let examples = examples.replace("\\\n", " ");
        let (_, example) = examples.split_once(&format!("planetshine {name}")).unwrap();
        let words = example.split(['\n', ')', '>']).next().unwrap().split_whitespace();
        command.clone().try_get_matches_from([name].into_iter().chain(words)).unwrap();
        assert!(completions.contains(&format!("({name})")), "{name}");
    }
}

#[test]
fn a_pipe_gets_no_colour_and_no_progress_and_may_close_early() {
    let folder = star();
    for arguments in ["--help", "search --no-such-flag", "search star.csv --null-trials 0"] {
        let output = planetshine(&folder, arguments).env_remove("CLICOLOR_FORCE").output().unwrap();
        assert!(
            ![output.stdout, output.stderr].concat().iter().any(|byte| b"\x1b\r".contains(byte))
        );
    }
    let coloured = |command: &mut Command| {
        command.env("CLICOLOR_FORCE", "1").output().unwrap().stdout.contains(&0x1b)
    };
    assert!(coloured(planetshine(".", "--help").env_remove("NO_COLOR")));
    assert!(!coloured(planetshine(".", "--help").env("NO_COLOR", "1")));

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    planetshine(&folder, "prepare star.csv --json --out out").stdout(writer).assert().success();
    assert!(folder.path().join("out/report.html").exists());
}

#[test]
fn a_flag_that_cannot_be_followed_is_named_before_any_work() {
    let folder = star();
    for (arguments, code, named) in [
        ("prepare star.csv --bin nan", 2, "--bin"),
        ("prepare star.csv --band none", 1, "--band"),
        ("search star.csv --weights none", 1, "--weights"),
        ("run star.csv --effort 0", 1, "--effort"),
        ("survey star.csv --models circ:Z", 1, "circ:Z"),
    ] {
        let refusal = planetshine(&folder, arguments).assert().code(code);
        assert!(stderr(&refusal).contains(named), "{arguments}");
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_run_and_leaves_nothing_behind() {
    use std::io::BufRead;
    use std::os::unix::process::ExitStatusExt;

    let folder = star();
    let mut command = Command::new("env");
    // A background job's children inherit a deaf ear, which a terminal's do not.
    command.args(cfg!(target_os = "linux").then_some("--default-signal=INT"));
    command.args([PROGRAM, "run", "star.csv", "--null-trials", "100000"]);
    let mut child = command.current_dir(&folder).stderr(Stdio::piped()).spawn().unwrap();
    // The first notice comes once the file has been read.
    let notices = std::io::BufReader::new(child.stderr.take().unwrap());
    assert!(notices.lines().next().unwrap().unwrap().starts_with("note:"));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).assert().success();
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}
