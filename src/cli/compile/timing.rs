//! `--time-passes`: sums the time of the `tracing` spans by their `name`.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::subscriber::DefaultGuard;
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{Layer, Registry};

/// Each name with its depth and its time, in the order of first use.
#[derive(Clone, Default)]
struct Totals(Arc<Mutex<Vec<(String, usize, Duration)>>>);

pub struct Timings {
    totals: Totals,
    _subscription: DefaultGuard,
}

pub fn start() -> Timings {
    let totals = Totals::default();
    Timings { _subscription: tracing::subscriber::set_default(Registry::default().with(totals.clone())), totals }
}

impl Timings {
    pub fn rows(&self) -> Vec<(String, usize, Duration)> {
        self.totals.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn table(&self) -> String {
        let rows = self.rows();
        let total: Duration = rows.iter().filter(|(_, depth, _)| *depth == 0).map(|(.., time)| *time).sum();
        let line = |name: &str, depth: usize, time: Duration| {
            format!(
                "\n{:>10.3} {:>5.1}%  {}{name}",
                time.as_secs_f64() * 1e3,
                100.0 * time.div_duration_f64(total),
                "  ".repeat(depth)
            )
        };
        let lines: String = rows.iter().map(|(name, depth, time)| line(name, *depth, *time)).collect();
        format!("        ms  share  pass{lines}{}", line("total", 0, total))
    }
}

struct Name(String);

impl Visit for Name {
    fn record_str(&mut self, _: &Field, value: &str) {
        value.clone_into(&mut self.0);
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}

impl<S: tracing::Subscriber + for<'s> LookupSpan<'s>> Layer<S> for Totals {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let (Some(span), mut name) = (context.span(id), Name(String::new())) else { return };
        attributes.record(&mut name);
        let mut rows = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let row = rows.iter().position(|(other, ..)| *other == name.0).unwrap_or(rows.len());
        if row == rows.len() {
            rows.push((name.0, span.scope().count() - 1, Duration::ZERO));
        }
        span.extensions_mut().insert((row, Instant::now()));
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        if let Some((row, start)) =
            context.span(&id).and_then(|span| span.extensions().get::<(usize, Instant)>().copied())
        {
            self.0.lock().unwrap_or_else(PoisonError::into_inner)[row].2 += start.elapsed();
        }
    }
}
