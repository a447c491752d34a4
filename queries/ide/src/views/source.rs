//! A method's source with its inferred types, and notes on where precision is lost.

use std::collections::BTreeMap;

use image::Image;
use ir::{Inference, Location, MethodOrigin, Specialization, Target};
use syntax::Head;
use text_size::{TextRange, TextSize};
use triomphe::Arc;

use super::{Listing, Stability};
use crate::analysis::{declared_frame, distinct};
use crate::outline::signature_of;
use crate::reach::{Calls, Reach, callees};
use crate::{Analysis, Cache};

/// What is added to the text of a definition.
#[derive(Default)]
struct Annotations {
    /// Types to insert, by offset.
    types: BTreeMap<TextSize, Vec<(String, Stability)>>,
    /// Notes to put under a line, by its number.
    notes: BTreeMap<u32, Vec<(Option<TextRange>, String)>>,
}

impl Analysis<'_> {
    pub(super) fn write_source(self, listing: &mut Listing, frame: &Arc<Inference>) {
        let place = self.method_location(frame.specialization.instance.method);
        let Some((place, (text, range))) = place.and_then(|place| Some((place, self.definition_text(place)?))) else {
            listing.push("  (the source was not found, so this is the typed code)\n");
            return self.write_typed(listing, frame);
        };
        let line_of = |offset: TextSize| 1 + text[..offset.into()].matches('\n').count() as u32;
        let lines = line_of(range.start())..=line_of(range.end());
        let is_inside = |other: Location| other.file == place.file && lines.contains(&other.line);
        let reach =
            Reach::from_callers(self.db(), std::iter::once(frame.clone()), &mut Calls::default()).focus(frame.clone());
        let frames = self.frames_inside(frame, &reach, &is_inside);

        let mut annotations = Annotations::default();
        if place.range.is_some() {
            let cache = Cache::with_reach(reach);
            for hint in Analysis::new(self.workspace, &cache).hints(place.file, range) {
                annotations.types.entry(hint.offset).or_default().push((hint.text, hint.stability));
            }
        }
        let line_ends: Vec<_> = text
            .split_inclusive('\n')
            .scan(TextSize::new(0), |start, line| {
                let end = *start + TextSize::of(line.trim_end());
                *start += TextSize::of(line);
                Some(end)
            })
            .collect();
        for (frame, map) in frames.iter().filter_map(|frame| Some((frame, self.source_map_of(frame)?))) {
            let losses = self.losses(frame).into_iter().map(|(index, reason)| (map.stmts[index], reason));
            for (at, reason) in losses.filter(|(at, _)| is_inside(*at)) {
                let line =
                    at.range.filter(|own| range.contains_range(*own)).map_or(at.line, |own| line_of(own.start()));
                annotations.notes.entry(line).or_default().push((at.range, reason));
            }
            // An image has lines but no columns, so its variables are listed at the end of each line.
            for ((stmt, inferred), at) in frame.body.stmts.values().zip(&frame.stmts).zip(&map.stmts) {
                let name = stmt.assigns.map_or("", |slot| frame.body.slots[slot.index()].name.as_str());
                if place.range.is_none() && is_inside(*at) && inferred.is_reachable && syntax::is_identifier(name) {
                    let ty = lattice::widenconst(inferred.result);
                    let types = annotations.types.entry(line_ends[at.line as usize - 1].min(range.end())).or_default();
                    types.push((format!("  # {name}::{}", self.show(ty)), Stability::of(ty)));
                }
            }
        }
        write_annotated(listing, &text, range, lines, &annotations);
    }

    /// The text of the file, and the definition's bytes in it.
    fn definition_text(self, place: Location) -> Option<(String, TextRange)> {
        if let Some(range) = place.range {
            return Some((self.workspace.file(place.file)?.text.clone(), range));
        }
        let text = std::fs::read_to_string(Image::source_path(place.file)).ok()?;
        let line_start: usize = text.split_inclusive('\n').take(place.line as usize - 1).map(str::len).sum();
        let line = TextRange::at(TextSize::new(line_start as u32), TextSize::of(text[line_start..].lines().next()?));
        let (tree, _) = syntax::parse_file(&text, place.file);
        let mut definitions = tree.descendants().filter(|node| signature_of(node).is_some() || node.is(Head::Function));
        let found = definitions.find(|node| line.contains(node.span.range.start()));
        Some((text, found.map_or(line, |node| node.span.range)))
    }

    /// `root`, and the frames of the closures and keyword bodies that are written inside its definition.
    fn frames_inside(
        self,
        root: &Arc<Inference>,
        reach: &Reach,
        is_inside: &dyn Fn(Location) -> bool,
    ) -> Vec<Arc<Inference>> {
        let own = root.specialization.instance.method;
        let is_part = |method| method != own && self.method_location(method).is_some_and(is_inside);
        let mut frames = vec![root.clone()];
        if own.origin == MethodOrigin::Source {
            let is_closure = |method| self.method_location(method) != self.method_location(own);
            let parts = self.workspace.methods().into_iter().filter(|&method| is_part(method));
            frames.extend(parts.flat_map(|method| match reach.frames(method) {
                [] if is_closure(method) => vec![declared_frame(self.db(), method)],
                called => called.to_vec(),
            }));
            return frames;
        }
        let mut next = 0;
        while let Some(caller) = frames.get(next).cloned() {
            next += 1;
            for callee in caller.stmts.iter().flat_map(|stmt| callees(&stmt.info)) {
                let is_new = frames.iter().all(|known| known.specialization.instance.method != callee.instance.method);
                if is_new && is_part(callee.instance.method) {
                    frames.push(match &callee.target {
                        Target::Inline(frame) => frame.clone(),
                        _ => infer::infer(
                            self.db(),
                            Specialization::general(callee.instance, caller.specialization.table),
                        )
                        .clone(),
                    });
                }
            }
        }
        frames
    }
}

fn write_annotated(
    listing: &mut Listing,
    text: &str,
    definition: TextRange,
    numbers: std::ops::RangeInclusive<u32>,
    annotations: &Annotations,
) {
    let width = numbers.end().to_string().len() + 1;
    let mut start = TextSize::new(text[..definition.start().into()].rfind('\n').map_or(0, |at| at as u32 + 1));
    for (number, whole) in numbers.zip(text[start.into()..definition.end().into()].split_inclusive('\n')) {
        let line = TextRange::at(start, TextSize::of(whole.trim_end()));
        start += TextSize::of(whole);
        listing.push(&format!("{number:>width$} │ "));
        let mut written = line.start();
        for (&offset, types) in annotations.types.range(line.start()..=line.end()) {
            listing.push(&text[TextRange::new(written, offset)]);
            distinct(types).into_iter().for_each(|(ty, stability)| listing.push_type(ty, *stability));
            written = offset;
        }
        listing.push(&format!("{}\n", &text[TextRange::new(written, line.end())]));

        let column = |offset: TextSize| {
            let inserted = annotations
                .types
                .range(line.start()..=offset)
                .flat_map(|(_, types)| types)
                .map(|(ty, _)| ty.chars().count());
            text[TextRange::new(line.start(), offset)].chars().count() + inserted.sum::<usize>()
        };
        let indentation = whole.len() - whole.trim_start().len();
        for (range, reason) in distinct(annotations.notes.get(&number).into_iter().flatten()) {
            let columns =
                range.and_then(|range| range.intersect(line)).map(|range| (column(range.start()), column(range.end())));
            let (from, to) = columns.unwrap_or((indentation, indentation));
            let margin: String = whole
                .chars()
                .chain(std::iter::repeat(' '))
                .take(from)
                .map(|c| if c == '\t' { c } else { ' ' })
                .collect();
            listing.push(&format!("{:width$} │ {margin}", ""));
            listing.push_type(&format!("{} {reason}", "^".repeat((to - from).max(1))), Stability::Abstract);
            listing.push("\n");
        }
    }
}
