//! Requests that lead elsewhere: definitions, references and the call hierarchy.

use gen_lsp_types::{Range, ReferenceParams, SymbolKind, TextDocumentPositionParams, Uri};
use ide::{Analysis, Callable, Position};
use serde_json::{Value, json};

use super::convert::{name_of, path_of};
use super::projects::Context;
use super::{Answer, Server, parse};

#[derive(Clone, Copy)]
pub enum Direction {
    Incoming,
    Outgoing,
}

impl Server {
    pub(super) fn definition(&self, at: TextDocumentPositionParams) -> Answer {
        self.locations(&at, |analysis, position| analysis.definitions(position))
    }

    pub(super) fn type_definition(&self, at: TextDocumentPositionParams) -> Answer {
        self.locations(&at, |analysis, position| analysis.type_definitions(position))
    }

    pub(super) fn references(&self, params: ReferenceParams) -> Answer {
        let with_declarations = params.context.include_declaration;
        self.locations(&params.text_document_position_params, |analysis, position| {
            analysis.references(position, with_declarations)
        })
    }

    fn locations(
        &self,
        at: &TextDocumentPositionParams,
        find: impl Fn(Analysis, Position) -> Vec<ir::Location>,
    ) -> Answer {
        let Some((context, position)) = self.context_at(at) else { return Ok(Value::Null) };
        Ok(find(context.analysis, position).into_iter().map(|found| json!(context.places.location(found))).collect())
    }

    pub(super) fn prepare_call_hierarchy(&self, at: TextDocumentPositionParams) -> Answer {
        let Some((context, position)) = self.context_at(&at) else { return Ok(Value::Null) };
        Ok(context.analysis.callables(position).iter().map(|callable| item(&context, callable)).collect())
    }

    pub(super) fn call_hierarchy(&self, subject: &Value, direction: Direction) -> Answer {
        let (uri, range): (Uri, Range) = (parse(subject["uri"].clone())?, parse(subject["selectionRange"].clone())?);
        let origin = subject["data"].as_str().map_or_else(|| uri.clone(), Uri::from);
        let Some(context) = self.context(&origin) else { return Ok(Value::Null) };
        let file = name_of(&path_of(&uri));
        let name = context.places.lines(file).map(|lines| lines.text_range(range));
        let subject = ir::Location { file, line: range.start.line.saturating_add(1), range: name };
        let (groups, key) = match direction {
            Direction::Incoming => (context.analysis.incoming_calls(subject), "from"),
            Direction::Outgoing => (context.analysis.outgoing_calls(subject), "to"),
        };
        let converted = groups.iter().map(|group| {
            let caller = if let Direction::Incoming = direction { group.other.location } else { subject };
            let ranges = group
                .ranges
                .iter()
                .map(|&range| json!(context.places.range(ir::Location { range: Some(range), ..caller })));
            json!({ key: item(&context, &group.other), "fromRanges": ranges.collect::<Value>() })
        });
        Ok(converted.collect())
    }
}

/// Its data names a document of the project, since a method of `Base` belongs to none.
fn item(context: &Context, callable: &Callable) -> Value {
    json!({
        "name": callable.name,
        "detail": callable.detail,
        "kind": SymbolKind::Function,
        "uri": context.places.uri(callable.location.file),
        "range": context.places.range(callable.location),
        "selectionRange": context.places.range(callable.name_location),
        "data": context.places.uri(context.file),
    })
}
