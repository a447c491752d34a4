//! Running Julia or an installer, with a time limit and a readable account of a failure.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// How much of a failed program's stderr is quoted.
const QUOTED_LINES: usize = 12;

enum Line {
    Out(String),
    Err(String),
}

/// Passes each line of stdout to `on_line`.
pub(super) fn run(command: &mut Command, limit: Duration, mut on_line: impl FnMut(&str)) -> Result<(), String> {
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| format!("it cannot be started: {error}"))?;
    let (sender, lines) = mpsc::channel();
    forward(child.stdout.take().expect("stdout is piped"), Line::Out, sender.clone());
    forward(child.stderr.take().expect("stderr is piped"), Line::Err, sender);

    let (deadline, mut errors, mut ended) = (Instant::now() + limit, Vec::new(), None);
    let status = loop {
        if Instant::now() > deadline {
            _ = child.kill();
            _ = child.wait();
            return Err(format!("it did not finish in {} seconds", limit.as_secs()));
        }
        match lines.recv_timeout(Duration::from_millis(200)) {
            Ok(Line::Out(line)) => on_line(&line),
            Ok(Line::Err(line)) => errors.push(line),
            Err(silence) => match ended {
                Some(status) => break status,
                // One more round after the end collects the last lines, even if a child holds the pipes open.
                None => {
                    ended = child.try_wait().map_err(|error| error.to_string())?;
                    if ended.is_none() && silence == RecvTimeoutError::Disconnected {
                        std::thread::sleep(Duration::from_millis(1));
                    }
                }
            },
        }
    };
    if status.success() {
        return Ok(());
    }
    let first =
        errors.iter().position(|line| line.starts_with("ERROR")).unwrap_or(errors.len().saturating_sub(QUOTED_LINES));
    let quoted = errors[first..]
        .iter()
        .take_while(|line| !line.starts_with("Stacktrace") && !line.contains("exporter.jl"))
        .take(QUOTED_LINES);
    Err(quoted.fold(format!("it ended with {status}"), |account, line| account + "\n  " + line))
}

fn forward(pipe: impl Read + Send + 'static, wrap: fn(String) -> Line, sender: Sender<Line>) {
    std::thread::spawn(move || {
        for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
            if sender.send(wrap(String::from_utf8_lossy(&line).trim_end_matches('\r').to_owned())).is_err() {
                break;
            }
        }
    });
}
