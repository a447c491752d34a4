//! What the last edit invalidated. It is found by taking the edit back and making it again under a [`Tracker`],
//! so that typing pays nothing for a view that is rarely opened.

use std::path::PathBuf;

use julienne::invalidation::Tracker;
use load::{FileText, Workspace};

use super::convert::name_of;
use super::projects::Project;

/// Changes on the same or a neighbouring line of one file continue one edit.
#[derive(Default)]
pub struct LastEdit(Option<Edit>);

struct Edit {
    path: PathBuf,
    before: String,
    line: usize,
}

impl LastEdit {
    /// To be called before `texts` are applied.
    pub fn note(&mut self, workspace: &Workspace, texts: &[(PathBuf, FileText)]) {
        for (path, text) in texts {
            let (Some(old), FileText::Given(new)) = (workspace.file(name_of(path)), text) else { continue };
            if old.text == *new {
                continue;
            }
            let line = old.text.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
            match &mut self.0 {
                Some(edit) if edit.path == *path && edit.line.abs_diff(line) <= 1 => edit.line = line,
                edit => *edit = Some(Edit { path: path.clone(), before: old.text.clone(), line }),
            }
        }
    }
}

impl Project {
    pub fn explain_last_edit(&mut self) -> Result<String, String> {
        let Edit { path, before, .. } = self.last_edit.0.as_ref().ok_or("nothing has been edited yet")?;
        let present = self.session.workspace().file(name_of(path)).ok_or("the edited file is gone")?.text.clone();
        self.cache.forget();
        self.session.set_file_text(path, before.clone());
        let replay = crate::cli::calls::contain(|| {
            let mut tracker = Tracker::compile(&mut self.session, Vec::new());
            Ok(tracker.recompile(&mut self.session, |session| Ok(session.set_file_text(path, present.clone()))))
        });
        // Whatever became of the replay, the session must end with the present text.
        self.session.set_file_text(path, present);
        let report = replay.map_err(|failure| failure.error)?.map_err(|error| error.to_string())?;
        let causes: String = report.causes.iter().map(|cause| format!("{cause}\n")).collect();
        Ok(format!("{}{}\n", if causes.is_empty() { "no definition changed\n" } else { &causes }, report.summary))
    }
}
