//! Messages from the editor, read on a thread of their own so that they can stop the work in progress.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crossbeam_channel::Receiver;
use load::Interrupt;
use lsp_server::{Message, RequestId};
use rustc_hash::FxHashSet;

pub struct Inbox {
    pub messages: Receiver<Message>,
    pub interrupt: Interrupt,
    state: Arc<Mutex<State>>,
}

#[derive(Clone, PartialEq)]
pub enum Work {
    /// It stops when it is cancelled.
    Request(RequestId),
    /// It gives way to any request or notification.
    Background,
}

#[derive(Default)]
struct State {
    running: Option<Work>,
    /// The requests that have neither begun nor been cancelled.
    waiting: FxHashSet<RequestId>,
}

impl Inbox {
    pub fn new(connection: Receiver<Message>) -> Self {
        let (forward, messages) = crossbeam_channel::unbounded();
        let inbox = Self { messages, interrupt: Interrupt::default(), state: Arc::default() };
        let (interrupt, state) = (inbox.interrupt.clone(), inbox.state.clone());
        std::thread::spawn(move || {
            connection.into_iter().try_for_each(|message| {
                let mut state = lock(&state);
                interrupt.fetch_or(state.note(&message), Ordering::Relaxed);
                forward.send(message).ok()
            })
        });
        inbox
    }

    /// Whether the work should be done at all. If so, [`Self::end`] must follow.
    pub fn begin(&self, work: Work) -> bool {
        let mut state = lock(&self.state);
        let is_due = match &work {
            Work::Request(id) => state.waiting.remove(id),
            Work::Background => self.messages.is_empty(),
        };
        state.running = is_due.then_some(work);
        is_due
    }

    /// Whether the work was interrupted.
    pub fn end(&self) -> bool {
        lock(&self.state).running = None;
        self.interrupt.swap(false, Ordering::Relaxed)
    }
}

impl State {
    /// Whether the message stops the running work.
    fn note(&mut self, message: &Message) -> bool {
        match message {
            Message::Response(_) => return false,
            Message::Request(request) => _ = self.waiting.insert(request.id.clone()),
            Message::Notification(notice) if notice.method == "$/cancelRequest" => {
                let Ok(id) = serde_json::from_value(notice.params["id"].clone()) else { return false };
                self.waiting.remove(&id);
                return self.running == Some(Work::Request(id));
            }
            Message::Notification(_) => {}
        }
        self.running == Some(Work::Background)
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
