//! Work on several threads, reported as if on one.

use crate::error::{Error, Result};
use crate::pipeline::spawn_worker;
use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Progress shows once a batch has taken this long.
const PATIENCE: Duration = Duration::from_secs(1);

pub fn count(wanted: Option<u16>) -> usize {
    wanted.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
}

/// Reports each result as soon as all those before it are there. One item, or one job, starts no thread.
pub fn in_order<T: Sync, R: Send>(
    items: &[T],
    jobs: Option<u16>,
    work: impl Fn(&T) -> R + Sync,
    mut report: impl FnMut(&T, R) -> Result<()>,
) -> Result<()> {
    let (threads, start) = (if items.len() > 1 { count(jobs).min(items.len()) } else { 1 }, Instant::now());
    let mut report = |index: usize, result: R| {
        let shows = start.elapsed() > PATIENCE && std::io::stderr().is_terminal();
        let progress = |text: &str| _ = shows.then(|| write!(std::io::stderr(), "\r\x1b[K{text}"));
        progress("");
        report(&items[index], result)?;
        progress(&if index + 1 < items.len() { format!("{} of {}", index + 1, items.len()) } else { String::new() });
        Ok(())
    };
    if threads == 1 {
        return items.iter().enumerate().try_for_each(|(index, item)| report(index, work(item)));
    }
    let (next, work, (sender, receiver)) = (&AtomicUsize::new(0), &work, std::sync::mpsc::channel());
    std::thread::scope(move |scope| {
        for sender in std::iter::repeat_n(sender, threads) {
            let worker = move || {
                let indices =
                    std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < items.len());
                indices.map(|index| (index, work(&items[index]))).all(|result| sender.send(result).is_ok())
            };
            spawn_worker(scope, worker).map_err(|error| Error::new(format!("cannot start a thread: {error}")))?;
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (index, result) in receiver {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                report(due, result)?;
                due += 1;
            }
        }
        Ok(())
    })
}
