//! How the server follows an editor: edits, files, folders, bad requests and shutdown.

use std::process::Command;

use serde_json::json;

use super::*;

#[test]
fn diagnostics_follow_an_unsaved_edit_into_a_closed_file() {
    let (_folder, mut editor) = shop();
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri(SUMS) } }));
    let mut after = |old, new| {
        editor.replace(MAIN, old, new);
        assert_eq!(editor.diagnostics(MAIN), [Value::Null; 0]);
        // A round trip, since the other file's list may follow.
        editor.ask("workspace/symbol", json!({ "query": "" }));
        editor.published.get(&editor.uri(SUMS)).map_or_else(Vec::new, |latest| summaries(list(&latest["diagnostics"])))
    };
    assert_eq!(after("price::", "cost::"), ["1:20-30 no-field"]);
    assert_eq!(after("cost::", "price::"), [""; 0]);
}

#[test]
fn diagnostics_are_pulled_where_the_client_prefers() {
    let pulling =
        json!({ "textDocument": { "diagnostic": {} }, "workspace": { "diagnostics": { "refreshSupport": true } } });
    let (_folder, mut editor) = shop_with(pulling);
    editor.replace(SUMS, "+ TAX", "+ TAXES");
    let mut params = json!({ "textDocument": { "uri": editor.uri(SUMS) } });
    let report = editor.ask("textDocument/diagnostic", params.clone());
    assert_eq!(summaries(list(&report["items"])), ["1:38-43 undefined-name"]);
    params["previousResultId"] = report["resultId"].clone();
    assert_eq!(editor.ask("textDocument/diagnostic", params)["kind"], "unchanged");
    while !editor.received.iter().any(|(method, _)| method == "workspace/diagnostic/refresh") {
        editor.receive();
    }
    assert!(editor.published.values().all(|latest| latest["diagnostics"] == json!([])));
}

#[test]
fn closed_files_are_pulled_too_once_the_client_asks_for_the_workspace() {
    let pulling =
        json!({ "textDocument": { "diagnostic": {} }, "workspace": { "diagnostics": { "refreshSupport": true } } });
    let (_folder, mut editor) = shop_with(pulling);
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri(SUMS) } }));
    editor.replace(MAIN, "price::", "cost::");
    let uri = editor.uri(SUMS);
    let await_pushed = |editor: &mut Editor, count| {
        while editor.published.get(&uri).is_none_or(|latest| list(&latest["diagnostics"]).len() != count) {
            editor.receive();
        }
    };
    await_pushed(&mut editor, 1);
    let report = editor.ask("workspace/diagnostic", json!({ "previousResultIds": [] }));
    let [item] = list(&report["items"]) else { panic!("{report}") };
    assert_eq!((text(&item["uri"]), summaries(list(&item["items"]))), (&*uri, vec!["1:20-30 no-field".to_owned()]));
    await_pushed(&mut editor, 0);

    let previous = json!({ "previousResultIds": [{ "uri": uri, "value": item["resultId"] }] });
    assert_eq!(editor.ask("workspace/diagnostic", previous.clone())["items"][0]["kind"], "unchanged");
    editor.replace(MAIN, "cost::", "price::");
    assert_eq!(editor.ask("workspace/diagnostic", previous)["items"][0]["items"], json!([]));
}

#[test]
fn columns_count_in_the_agreed_encoding() {
    for (encodings, expected) in
        [(json!(["utf-16"]), "16:38-44 undefined-name"), (json!(["utf-16", "utf-8"]), "16:41-47 undefined-name")]
    {
        let (_folder, mut editor) = shop_with(json!({ "general": { "positionEncodings": encodings } }));
        editor.replace(SUMS, "double(2)", "triple(2)");
        assert_eq!(summaries(&editor.diagnostics(SUMS)), [expected]);
    }
}

#[test]
fn typing_a_function_ends_with_the_diagnostics_of_a_fresh_check() {
    let typed = "function cheapest(items::Vector{Item})\n    best = findfirst(item -> item.price < 1, items)\n    @inbounds label = \"é $(items[best + 1].nam)\"\n    return label\nend\n\n";
    let (folder, mut editor) = shop();
    let start = editor.documents[SUMS].0.find("function total").unwrap();
    for (offset, key) in typed.char_indices() {
        editor.edit(SUMS, start + offset..start + offset, &key.to_string());
        let at = json!({ "textDocument": { "uri": editor.uri(SUMS) }, "position": editor.position(SUMS, start + offset + key.len_utf8()) });
        for method in ["completion", "signatureHelp", "hover"] {
            let answer = editor.ask(&format!("textDocument/{method}"), at.clone());
            assert!(answer.get("error").is_none(), "{answer} after {:?}", &typed[..offset]);
        }
        editor.diagnostics(SUMS);
        let elsewhere = editor.ask("textDocument/hover", editor.at(SUMS, "item.pr‸ice * (1"));
        assert!(text(&elsewhere["contents"]["value"]).contains("price::Float64"));
    }
    let describe =
        |found: &Value| format!("{} {}", found["range"]["start"]["line"].as_u64().unwrap() + 1, found["code"]);
    let live: Vec<_> = editor.diagnostics(SUMS).iter().map(describe).collect();
    assert!(!editor.received.iter().any(|(method, _)| method == "window/logMessage"));

    std::fs::write(folder.path().join(SUMS), &editor.documents[SUMS].0).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_julienne"))
        .args(["check", "--format", "json"])
        .arg(folder.path())
        .output()
        .unwrap();
    let records = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap);
    let fresh: Vec<_> = records
        .filter(|record| record["code"].is_string())
        .map(|record| format!("{} {}", record["line"], record["code"]))
        .collect();
    assert!(!fresh.is_empty());
    assert_eq!(live, fresh);
}

#[test]
fn changes_on_disk_and_to_the_settings_are_followed() {
    let (folder, mut editor) =
        shop_with(json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } }));
    editor.replace(MAIN, "const TAX = 0.2", "include(\"rates.jl\")");
    let mut codes_after = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        editor
            .notify("workspace/didChangeWatchedFiles", json!({ "changes": [{ "uri": editor.uri(name), "type": 1 }] }));
        editor.edit(SUMS, 0..0, "");
        summaries(&editor.diagnostics(SUMS))
    };
    assert_eq!(codes_after("src/rates.jl", "const TAX = \"high\""), ["1:34-41 no-method"]);
    assert_eq!(codes_after("julienne.toml", "[levels]\nno-method = \"off\"\n"), [""; 0]);
    assert!(editor.received.iter().any(|(method, _)| method == "client/registerCapability"));

    editor.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "julienne": { "performanceHints": true } } }),
    );
    editor.open_with("untitled:1", "limit = 1\nf() = limit\n");
    assert_eq!(summaries(&editor.diagnostics("untitled:1")), ["1:6-11 untyped-global"]);
}

#[test]
fn folders_and_loose_files_have_worlds_of_their_own() {
    let (_folder, mut editor) = shop();
    let other = TempDir::with_prefix("julienne").unwrap();
    std::fs::write(other.path().join("script.jl"), "only_here(x::Int) = gross(x)\n").unwrap();
    let folder = json!({ "uri": format!("file://{}", other.path().display()), "name": "other" });
    let mut symbols_after = |added: &[&Value], removed: &[&Value]| {
        editor
            .notify("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": added, "removed": removed } }));
        list(&editor.ask("workspace/symbol", json!({ "query": "only_here" }))).len()
    };
    assert_eq!((symbols_after(&[&folder], &[]), symbols_after(&[], &[&folder])), (1, 0));

    editor.open_with("src/new.jl", "net(item::Item) = item.cost\r\n");
    assert_eq!(editor.diagnostics("src/new.jl").len(), 1);
    editor.replace(MAIN, "include(\"sums.jl\")", "include(\"sums.jl\"); include(\"new.jl\")");
    editor.edit("src/new.jl", 0..0, "");
    assert_eq!(summaries(&editor.diagnostics("src/new.jl")), ["0:18-27 no-field"]);
}

#[test]
fn bad_requests_are_refused_and_the_server_goes_on() {
    let (_folder, mut editor) = shop();
    assert_eq!(editor.ask("textDocument/teleport", json!({}))["error"], -32601);
    assert_eq!(editor.ask("textDocument/hover", json!({ "position": 3 }))["error"], -32602);
    editor.notify(
        "textDocument/didChange",
        json!({ "textDocument": { "uri": "file:///never/opened.jl", "version": 2 }, "contentChanges": [] }),
    );
    for (uri, line, character) in
        [("file:///absent.jl".into(), 0, 0), (editor.uri(SUMS), 9999, 9999), (editor.uri(SUMS), 16, 20)]
    {
        let at = json!({ "textDocument": { "uri": uri }, "position": { "line": line, "character": character } });
        assert_eq!(editor.ask("textDocument/hover", at), Value::Null);
    }
    assert!(editor.ask("textDocument/hover", editor.at(SUMS, "T‸AX")).get("contents").is_some());
}

#[test]
fn a_waiting_request_is_cancelled() {
    let (_folder, mut editor) = shop();
    // The server may keep up with a batch, but not with all of them.
    let mut refusals = (0..50).filter_map(|_| {
        let ids: Vec<_> =
            (0..100).map(|_| editor.begin("textDocument/completion", editor.at(SUMS, "= ‸map"))).collect();
        editor.notify("$/cancelRequest", json!({ "id": ids[99] }));
        editor.finish(ids[99].clone()).err()
    });
    assert_eq!(refusals.next().map(|refusal| refusal.code), Some(-32800));
}

#[test]
fn a_running_request_is_cancelled_and_the_next_gets_its_answer() {
    let (_folder, mut editor) = shop_with(json!({ "window": { "workDoneProgress": true } }));
    editor.diagnostics(SUMS);
    // So many new methods are checked with a progress report, which tells that the work has begun.
    let methods = (0..20).map(|n| format!("f{n}(x::Vector{{NTuple{{{n}, Int}}}}) = (println(sort(x), Set(x)); nam)\n"));
    editor.received.clear();
    editor.edit(SUMS, 0..0, &methods.collect::<String>());
    let params = json!({ "textDocument": { "uri": editor.uri(SUMS) } });
    let id = editor.begin("textDocument/diagnostic", params.clone());
    while !editor.received.iter().any(|(_, params)| params["value"]["kind"] == "report") {
        editor.receive();
    }
    editor.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(editor.finish(id).unwrap_err().code, -32800);
    let found = summaries(list(&editor.ask("textDocument/diagnostic", params)["items"]));
    assert!(found.len() == 20 && found.iter().all(|found| found.ends_with("undefined-name")), "{found:?}");
}

#[test]
fn progress_is_reported_and_shutdown_is_clean() {
    let (_folder, mut editor) = shop_with(json!({ "window": { "workDoneProgress": true } }));
    editor.diagnostics(SUMS);
    assert_eq!(editor.ask("shutdown", Value::Null), Value::Null);
    let count = |kind: &str| editor.received.iter().filter(|(_, params)| params["value"]["kind"] == kind).count();
    assert!(count("begin") >= 2 && count("begin") == count("end"));
    assert_eq!(editor.ask("workspace/symbol", json!({ "query": "" }))["error"], -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}

#[test]
fn a_missing_julia_is_reported_and_the_server_stays_up() {
    let folder = TempDir::new().unwrap();
    let mut editor = Editor::start(folder.path(), json!({}), &["--julia", "./no-julia"]);
    editor.open_with("untitled:1", "f() = 1");
    assert_eq!(editor.ask("textDocument/hover", editor.at("untitled:1", "‸f")), Value::Null);
    let messages: Vec<_> = editor.received.iter().filter(|(method, _)| method == "window/showMessage").collect();
    assert!(matches!(messages[..], [(_, only)] if text(&only["message"]).contains("no-julia")), "{messages:?}");
}
