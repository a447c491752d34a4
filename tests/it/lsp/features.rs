//! What the server answers about code.

use expect_test::{Expect, expect};
use serde_json::{Value, json};

use super::*;

/// Asks at each marked place in `sums.jl`, and shows each answer after its place.
fn check(method: &str, extra: Value, places: &[&str], show: impl Fn(&Value) -> String, expected: Expect) {
    let (_folder, mut editor) = shop();
    let answers = places.iter().map(|place| {
        let mut params = editor.at(SUMS, place);
        params.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap_or_default());
        let answer = editor.ask(&format!("textDocument/{method}"), params);
        format!("{place}: {}\n", answer.get("message").map_or_else(|| show(&answer), |message| text(message).into()))
    });
    expected.assert_eq(&answers.collect::<String>());
}

/// The lines of Julia's own files depend on its version.
fn locations(answer: &Value) -> String {
    let place = |location: &Value| match file_name(&location["uri"]) {
        own @ ("sums.jl" | "Shop.jl") => format!("{own}:{}", span(&location["range"])),
        other => other.to_owned(),
    };
    list(answer).iter().map(place).collect::<Vec<_>>().join(" ")
}

fn edits(edit: &Value) -> String {
    let files = edit["changes"].as_object().unwrap().iter();
    let each =
        files.flat_map(|(uri, edits)| list(edits).iter().map(move |edit| (uri.rsplit('/').next().unwrap(), edit)));
    each.map(|(file, edit)| format!("{file}:{} {}", span(&edit["range"]), edit["newText"]))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn hover_shows_types_methods_effects_and_docstrings() {
    let places = [
        "gr‸oss(item)",
        "(amo‸unt)",
        "item.pr‸ice",
        "T‸AX",
        "::It‸em)",
        "@twice ‸x",
        "dou‸ble(x)",
        "ent‸ry.name",
        "; cou‸nt",
        "@tw‸ice",
    ];
    let show = |hover: &Value| {
        text(&hover["contents"]["value"])
            .replace("```julia\n", "")
            .replace("\n```", "")
            .replace("\n\n---\n", "")
            .replace('\n', "\n    ")
    };
    check(
        "hover",
        json!({}),
        &places,
        show,
        expect![[r#"
        gr‸oss(item): gross(item::Item) -> Float64
            # sums.jl:2  effects (+c,+e,+n,+t,+s,+m,+u,+o,+r)
            The price with tax.
        (amo‸unt): amount::Float64
        item.pr‸ice: price::Float64
        T‸AX: const TAX::Float64 = 0.2
        ::It‸em): struct Item
                name::String
                price::Float64
            end
            A thing for sale.
        @twice ‸x: x::Float64
            x::Int64
        dou‸ble(x): double(x::Float64) -> Float64
            # sums.jl:5  effects (+c,+e,+n,+t,+s,+m,+u,+o,+r)
            double(x::Int64) -> Int64
            # sums.jl:5  effects (+c,+e,+n,+t,+s,+m,+u,+o,+r)
        ent‸ry.name: entry::Item
        ; cou‸nt: count::Int64
        @tw‸ice: @twice(value)
    "#]],
    );

    let (_folder, mut editor) = shop();
    let hover = editor.ask("textDocument/hover", editor.at(SUMS, "len‸gth"));
    let shown = text(&hover["contents"]["value"]);
    assert!(shown.contains("::Vector{String}) -> Int64") && shown.contains("number of elements"), "{shown}");
}

#[test]
fn definition_follows_dispatch_into_base() {
    let places = [
        "gr‸oss(item)",
        "(amo‸unt)",
        "item.pr‸ice",
        "T‸AX",
        "::It‸em)",
        "@tw‸ice",
        "len‸gth",
        "to‸tal([",
        "::Re‸al",
        "+ cou‸nt",
    ];
    check(
        "definition",
        json!({}),
        &places,
        locations,
        expect![[r#"
        gr‸oss(item): sums.jl:1:0-5
        (amo‸unt): sums.jl:7:4-10
        item.pr‸ice: Shop.jl:6:4-9
        T‸AX: Shop.jl:9:6-9
        ::It‸em): Shop.jl:4:7-11
        @tw‸ice: Shop.jl:11:6-11
        len‸gth: essentials.jl
        to‸tal([: sums.jl:6:9-14
        ::Re‸al: boot.jl
        + cou‸nt: sums.jl:16:30-35
    "#]],
    );
    check(
        "typeDefinition",
        json!({}),
        &["[piz‸za]", "length(nam‸es)"],
        locations,
        expect![[r#"
        [piz‸za]: Shop.jl:4:7-11
        length(nam‸es): boot.jl
    "#]],
    );
}

#[test]
fn references_tell_namesakes_apart() {
    let places = ["gr‸oss(item)", "gross(it‸em)", "item.pr‸ice", "= pri‸ce", "@tw‸ice", "to‸tal(["];
    check(
        "references",
        json!({ "context": { "includeDeclaration": true } }),
        &places,
        locations,
        expect![[r#"
        gr‸oss(item): sums.jl:1:0-5 sums.jl:2:0-5 sums.jl:9:18-23
        gross(it‸em): sums.jl:8:8-12 sums.jl:9:24-28
        item.pr‸ice: Shop.jl:6:4-9 sums.jl:1:25-30
        = pri‸ce: sums.jl:2:6-11 sums.jl:2:21-26
        @tw‸ice: Shop.jl:11:6-11 sums.jl:4:12-18
        to‸tal([: Shop.jl:1:7-12 sums.jl:6:9-14 sums.jl:17:4-9
    "#]],
    );
    check(
        "references",
        json!({ "context": { "includeDeclaration": false } }),
        &places[..1],
        locations,
        expect![[r#"
        gr‸oss(item): sums.jl:9:18-23
    "#]],
    );
}

#[test]
fn rename_keeps_the_meaning_or_refuses() {
    let places = ["to‸tal([", "item.pr‸ice", "@tw‸ice", "demo(disc‸ount", "; disc‸ount = 0", "len‸gth"];
    check(
        "rename",
        json!({ "newName": "fresh" }),
        &places,
        edits,
        expect![[r#"
        to‸tal([: Shop.jl:1:7-12 "fresh", sums.jl:6:9-14 "fresh", sums.jl:17:4-9 "fresh"
        item.pr‸ice: Shop.jl:6:4-9 "fresh", sums.jl:1:25-30 "fresh"
        @tw‸ice: Shop.jl:11:6-11 "fresh", sums.jl:4:13-18 "fresh"
        demo(disc‸ount: sums.jl:15:14-22 "fresh", sums.jl:17:19-27 "discount = fresh"
        ; disc‸ount = 0: `discount` is also the name of a keyword or a field
        len‸gth: `length` belongs to `Base`, which is not part of the workspace
    "#]],
    );
    check(
        "rename",
        json!({ "newName": "names" }),
        &["(amo‸unt)", "T‸AX"],
        edits,
        expect![[r#"
        (amo‸unt): `names` is already used near sums.jl:13
        T‸AX: `names` already exists
    "#]],
    );
    check(
        "rename",
        json!({ "newName": "end" }),
        &["(amo‸unt)"],
        edits,
        expect![[r#"
        (amo‸unt): `end` is not a valid name
    "#]],
    );
    check(
        "prepareRename",
        json!({}),
        &["@tw‸ice"],
        span,
        expect![[r#"
        @tw‸ice: 4:13-18
    "#]],
    );
}

#[test]
fn templates_imports_and_static_parameters_are_resolved() {
    let (_folder, mut editor) = shop();
    let source = "using Base.Iterators: flatten\nscale = 2\nfor name in (:a, :b)\n    @eval $name(scale, x) = scale * x\nend\n\
                  width(::Vector{T}) where {T<:Real} = sizeof(T) * scale\nuse() = width([0x1])\n";
    editor.open_with("untitled:1", source);
    let mut rename = editor.at("untitled:1", "sc‸ale = 2");
    rename["newName"] = "factor".into();
    assert_eq!(
        edits(&editor.ask("textDocument/rename", rename)),
        r#"untitled:1:1:0-5 "factor", untitled:1:5:49-54 "factor""#
    );
    let local = editor.ask("textDocument/definition", editor.at("untitled:1", "= sc‸ale * x"));
    assert_eq!(span(&local[0]["range"]), "3:16-21");
    for (place, expected) in
        [("{‸T<:", "T = UInt8"), ("fla‸tten", "flatten(itr)"), ("Itera‸tors", "module Base.Iterators")]
    {
        let hover = editor.ask("textDocument/hover", editor.at("untitled:1", place));
        assert!(text(&hover["contents"]["value"]).contains(expected), "{hover}");
    }
}

#[test]
fn inlay_hints_show_the_specializations_that_are_called() {
    let (_folder, mut editor) = shop();
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 99, "character": 0 } });
    let params = json!({ "textDocument": { "uri": editor.uri(SUMS) }, "range": range });
    let hints = editor.ask("textDocument/inlayHint", params.clone());
    let mut lines: Vec<Vec<u16>> = editor.documents[SUMS].0.lines().map(|line| line.encode_utf16().collect()).collect();
    for hint in list(&hints).iter().rev() {
        let [line, column] = ["line", "character"].map(|key| hint["position"][key].as_u64().unwrap() as usize);
        lines[line].splice(column..column, format!("«{}»", text(&hint["label"])).encode_utf16());
    }
    let hinted = lines.iter().map(|line| String::from_utf16(line).unwrap() + "\n").filter(|line| line.contains('«'));
    expect![[r#"
        gross(item::Item)«::Float64» = item.price * (1 + TAX)
        gross(price::Real)«::Real» = price
        double(x«::Float64 | Int64»)«::Float64 | Int64» = @twice x
        function total(items::Vector{Item}; discount«::Float64» = 0.0)«::Float64»
            amount«::Float64» = 0.0
            for item«::Item» in items
            names«::Vector{String}» = map(entry«::Item» -> entry.name, items)
        function demo(discount::Float64)«::Float64»
            pizza«::Item» = Item("é🍕", 1.0); count«::Int64» = double(2)
    "#]]
    .assert_eq(&hinted.collect::<String>());

    let settings =
        json!({ "julienne": { "inlayHints": { "variables": false, "parameters": false, "returnTypes": false } } });
    editor.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    assert_eq!(editor.ask("textDocument/inlayHint", params), json!([]));
}

#[test]
fn call_hierarchy_goes_both_ways() {
    let (_folder, mut editor) = shop();
    let mut calls = |place, direction, key: &str| {
        let items = editor.ask("textDocument/prepareCallHierarchy", editor.at(SUMS, place));
        let calls = editor.ask(&format!("callHierarchy/{direction}Calls"), json!({ "item": items[0] }));
        list(&calls)
            .iter()
            .map(|call| format!("{} at {}", text(&call[key]["name"]), span(&call["fromRanges"][0])))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let found = [
        calls("dou‸ble(x)", "incoming", "from"),
        calls("to‸tal(items", "incoming", "from"),
        calls("gr‸oss(price", "incoming", "from"),
        calls("len‸gth", "incoming", "from"),
        calls("de‸mo", "outgoing", "to"),
    ];
    expect![[r#"
        [
            "total at 12:11-25, demo at 16:38-47",
            "demo at 17:4-28",
            "",
            "total at 12:39-52",
            "Item at 16:12-28, double at 16:38-47, vect at 17:10-17, NamedTuple at 17:4-28, total at 17:4-28, + at 17:4-36",
        ]
    "#]].assert_debug_eq(&found);
}

#[test]
fn symbols_and_tokens_classify_names() {
    let (_folder, mut editor) =
        shop_with(json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } }));
    fn outline(symbols: &Value) -> String {
        let item =
            |symbol: &Value| format!("{}({})", text(&symbol["name"]), outline(&symbol["children"])).replace("()", "");
        list(symbols).iter().map(item).collect::<Vec<_>>().join(" ")
    }
    let symbols = editor.ask("textDocument/documentSymbol", json!({ "textDocument": { "uri": editor.uri(MAIN) } }));
    assert_eq!(outline(&symbols), "Shop(Item(name price) TAX @twice)");
    let found = editor.ask("workspace/symbol", json!({ "query": "GRS" }));
    assert_eq!(
        locations(&list(&found).iter().map(|symbol| symbol["location"].clone()).collect()),
        "sums.jl:1:0-5 sums.jl:2:0-5"
    );

    editor.open_with("untitled:1", "f(x::T) where {T} = @inbounds Base.sum(x.y) + pi");
    let tokens = editor.ask("textDocument/semanticTokens/full", json!({ "textDocument": { "uri": "untitled:1" } }));
    let legend = &editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];
    let mut column = 0;
    let words = list(&tokens["data"]).chunks(5).map(|token| {
        let [_, step, length, kind, _] = [0, 1, 2, 3, 4].map(|index| token[index].as_u64().unwrap() as usize);
        column += step;
        format!("{}:{} ", &editor.documents["untitled:1"].0[column..column + length], text(&legend[kind]))
    });
    expect!["f:function x:parameter T:typeParameter T:typeParameter @inbounds:macro Base:namespace sum:function x:parameter y:property pi:variable "].assert_eq(&words.collect::<String>());
}

/// Types each text at the end of `sums.jl`, and asks at its mark.
fn check_typing(method: &str, texts: &[&str], show: impl Fn(&Value) -> String, expected: Expect) {
    let (_folder, mut editor) = shop();
    let end = editor.documents[SUMS].0.len();
    let answers = texts.iter().map(|typed| {
        editor.edit(SUMS, end..editor.documents[SUMS].0.len(), &typed.replace('‸', ""));
        let position = editor.position(SUMS, end + typed.find('‸').unwrap());
        let answer = editor.ask(
            &format!("textDocument/{method}"),
            json!({ "textDocument": { "uri": editor.uri(SUMS) }, "position": position }),
        );
        format!("{typed:?}: {}\n", if answer.is_null() { "nothing".into() } else { show(&answer) })
    });
    expected.assert_eq(&answers.collect::<String>());
}

#[test]
fn completion_works_in_half_typed_code() {
    let texts = [
        "function f(item::Item)\n    item.‸\nend\n",
        "function f(items::Vector{Item})\n    if true\n        max(1, items[1].p‸\n",
        "f(item::Item) = \"$(item.n‸)\"",
        "function f(grosser)\n    gros‸\nend\n",
        "f() = Base.Iterators.flatm‸",
        "f() = @twi‸",
        "f(v) = total(v; disc‸)",
        "functi‸",
        "f() = \\alph‸",
        "# gros‸",
    ];
    let show = |found: &Value| {
        let first = list(&found["items"]).iter().take(2);
        first
            .map(|item| format!("{} ({})", item["textEdit"]["newText"], text(&item["detail"])))
            .collect::<Vec<_>>()
            .join(", ")
    };
    check_typing(
        "completion",
        &texts,
        show,
        expect![[r##"
        "function f(item::Item)\n    item.‸\nend\n": "name" (String), "price" (Float64)
        "function f(items::Vector{Item})\n    if true\n        max(1, items[1].p‸\n": "price" (Float64)
        "f(item::Item) = \"$(item.n‸)\"": "name" (String)
        "function f(grosser)\n    gros‸\nend\n": "grosser" (Any), "gross" (Shop)
        "f() = Base.Iterators.flatm‸": "flatmap" (Iterators)
        "f() = @twi‸": "@twice" (Shop)
        "f(v) = total(v; disc‸)": "discount = " (keyword), "DimensionMismatch" (Base)
        "functi‸": "function" (), "functionloc" (Base)
        "f() = \\alph‸": "α" (α)
        "# gros‸": nothing
    "##]],
    );
}

#[test]
fn signature_help_narrows_with_the_arguments() {
    let texts = [
        "f() = gross(‸",
        "g(a::Int, b) = 1\ng(a::String, c) = 2\nfunction f()\n    s = \"\"\n    g(s, ‸\nend",
        "f() = total(‸)",
        "f() = 1‸",
    ];
    let show = |help: &Value| {
        let signatures = list(&help["signatures"])
            .iter()
            .map(|found| format!("{} at {}", text(&found["label"]), found["activeParameter"]));
        signatures.collect::<Vec<_>>().join(", ")
    };
    check_typing(
        "signatureHelp",
        &texts,
        show,
        expect![[r#"
            "f() = gross(‸": gross(item::Item) at 0, gross(price::Real) at 0
            "g(a::Int, b) = 1\ng(a::String, c) = 2\nfunction f()\n    s = \"\"\n    g(s, ‸\nend": g(a::String, c) at 1
            "f() = total(‸)": total(items::Vector{Item}; discount) at 0
            "f() = 1‸": nothing
        "#]],
    );
}

#[test]
fn actions_correct_a_name_or_suppress_the_diagnostic() {
    let (_folder, mut editor) = shop();
    editor.replace(SUMS, "item.price", "item.prise");
    let range = editor.diagnostics(SUMS)[0]["range"].clone();
    let actions = editor.ask(
        "textDocument/codeAction",
        json!({ "textDocument": { "uri": editor.uri(SUMS) }, "range": range, "context": { "diagnostics": [] } }),
    );
    let shown: String = list(&actions)
        .iter()
        .map(|action| format!("{}: {}\n", text(&action["title"]), edits(&action["edit"])))
        .collect();
    expect![[r##"
        Change `prise` to `price`: sums.jl:1:25-30 "price"
        Ignore `no-field` on this line: sums.jl:1:0-0 "# julienne: ignore[no-field]\n"
    "##]]
    .assert_eq(&shown);

    editor.replace(
        SUMS,
        "\"The price with tax.\"\n",
        text(&actions[1]["edit"]["changes"][editor.uri(SUMS)][0]["newText"]),
    );
    assert_eq!(summaries(&editor.diagnostics(SUMS)), [""; 0]);
}

#[test]
fn views_show_ir_expansions_and_invalidations() {
    let (_folder, mut editor) = shop_with(json!({ "window": { "showDocument": { "support": true } } }));
    editor.diagnostics(SUMS);
    editor.replace(SUMS, "= @twice x", "= @twice 1");
    let mut view = |name: &str| {
        let mut params = editor.at(SUMS, "@tw‸ice");
        params["view"] = name.into();
        text(&editor.ask("julienne/view", params)).to_owned()
    };
    assert_eq!(view("macro"), "1 + 1");
    assert!(view("typed").contains("Core.Const(2)") && view("optimized").contains("return 2"));
    let reasons = view("invalidations");
    assert!(reasons.contains("double(::Float64) [body") && reasons.contains("Float64 => Int64"), "{reasons}");

    let position = &editor.at(SUMS, "@tw‸ice")["position"];
    let params = json!({ "textDocument": { "uri": editor.uri(SUMS) }, "range": { "start": position, "end": position }, "context": {} });
    let actions = editor.ask("textDocument/codeAction", params);
    editor.ask("workspace/executeCommand", list(&actions).last().unwrap().clone());
    let (_, shown) = editor.received.iter().find(|(method, _)| method == "window/showDocument").unwrap();
    assert_eq!(std::fs::read_to_string(text(&shown["uri"]).strip_prefix("file://").unwrap()).unwrap(), "1 + 1");
}
