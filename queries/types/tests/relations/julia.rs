//! Questions put to the installed Julia by `record.jl`: those of its own tests, and real method signatures.

use std::hash::BuildHasher;
use std::path::Path;
use std::process::Command;

use expect_test::expect;
use image::Image;
use julienne_types::{
    Module, Symbol, Ty, TypeInfo, TypeName, equal, intersect, intersect_with_env, more_specific, subtype,
};

use crate::tally::{Tally, Verdict, compare_answers, compare_types};

#[test]
fn julias_subtype_tests() {
    expect![[r#"
            intersect equal: 490
            intersect narrower: 34
            intersect only Julia's empty: 7
            intersect only ours empty: 1
            intersect unrelated: 10
            intersect wider: 77
            subtype equal: 586
        "#]]
    .assert_eq(&tally(&["subtype.jl"]));
    if crate::scale() > 1 {
        assert!(tally(&["subtype.jl", "with laws"]).ends_with("\nsubtype equal: 200049\n"));
    }
}

#[test]
fn julias_specificity_tests() {
    expect![[r#"
        specific equal: 159
    "#]]
    .assert_eq(&tally(&["specificity.jl"]));
}

#[test]
fn real_method_signatures() {
    expect![[r#"
        match equal: 16395
        match narrower: 123
        match wider: 1
        specific equal: 16518
    "#]]
    .assert_eq(&tally(&["methods", "3"]));
}

fn tally(arguments: &[&str]) -> String {
    let mut tally = Tally::default();
    let recording = record(arguments);
    let mut nodes = Nodes::default();
    for line in recording.lines() {
        let fields: Vec<&str> = line.split('\t').collect();
        if nodes.read(&fields) {
            continue;
        }
        let (a, b) = (nodes.ty(fields[1]), nodes.ty(fields[2]));
        let verdict = match fields[0] {
            "subtype" => compare_answers(subtype(a, b), fields[3]),
            "specific" => compare_answers(more_specific(a, b), fields[3]),
            "intersect" => compare_types(intersect(a, b), nodes.ty(fields[3])),
            _ => compare_matches(a, b, &nodes.types(&fields[3..])),
        };
        tally.add(fields[0], (a, b), verdict);
    }
    tally.to_string()
}

/// `julias` is the intersection and then the static parameters.
fn compare_matches(a: Ty, b: Ty, julias: &[Ty]) -> Verdict {
    let Some(ours) = intersect_with_env(a, b) else { return compare_types(Ty::BOTTOM, julias[0]) };
    let is_open = |ty: Ty| ty.has_free_vars() || ty.is_vararg();
    let agree = |(&ours, &julias): (&Ty, &Ty)| is_open(ours) && is_open(julias) || equal(ours, julias);
    match compare_types(ours.ty, julias[0]) {
        ("equal", _) if !ours.static_params.iter().zip(&julias[1..]).all(agree) => {
            ("other parameters", format!("  Julia: {:?}\n  ours:  {:?}", &julias[1..], ours.static_params))
        }
        verdict => verdict,
    }
}

/// Julia's answers, kept between runs while the script and Julia stay the same.
fn record(arguments: &[&str]) -> String {
    crate::read::image();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/relations/record.jl");
    let key = rustc_hash::FxBuildHasher.hash_one((include_str!("record.jl"), Image::julia_version(), arguments));
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("relations-{key:x}"));
    if !path.exists() {
        let partial = path.with_extension("partial");
        let mut julia = Command::new(Image::julia_program());
        julia.args(["--startup-file=no", "--compile=min", "-O0"]).arg(script).arg(&partial).args(arguments);
        let output = julia.output().expect("Julia starts");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        std::fs::rename(partial, &path).expect("the recording is moved into place");
    }
    std::fs::read_to_string(path).expect("the recording is readable")
}

#[derive(Clone, Copy)]
enum Node {
    Type(Ty),
    /// With whether the recording defines it, and not the image.
    Name(TypeName, bool),
}

#[derive(Default)]
struct Nodes(Vec<Node>);

impl Nodes {
    /// False for a question.
    fn read(&mut self, fields: &[&str]) -> bool {
        let ty = match *fields {
            ["name", module, name, is_abstract] => {
                let known = TypeName::well_known().find(|known| module == "Core" && known.name().as_str() == name);
                let declare = || TypeName::declare(Module::MAIN, Symbol::new(name), is_abstract == "true");
                self.0.push(Node::Name(known.unwrap_or_else(declare), known.is_none()));
                return true;
            }
            [part @ ("header" | "supertype"), name, ref types @ ..] => {
                match self.node(name) {
                    Node::Name(name, true) if part == "header" => {
                        name.set_header(TypeInfo { is_mutable: true, ..TypeInfo::default() }, &self.types(types));
                    }
                    Node::Name(name, true) => assert!(name.set_supertype(self.ty(types[0]))),
                    _ => {}
                }
                return true;
            }
            ["data", name, ref params @ ..] => match self.node(name) {
                Node::Name(name, _) => Ty::data(name, &self.types(params)),
                Node::Type(_) => panic!("node {name} is no name"),
            },
            ["bottom"] => Ty::BOTTOM,
            ["union", ref members @ ..] => Ty::normalized_union(&self.types(members)),
            ["where", var, body] => Ty::unionall(self.ty(var), self.ty(body)),
            ["var", name, lower, upper] => Ty::var(Symbol::new(name), self.ty(lower), self.ty(upper)),
            ["vararg"] => Ty::bare_vararg(),
            ["vararg", element, ref count @ ..] => Ty::vararg(self.ty(element), self.types(count).pop()),
            ["int", value] => Ty::int(value.parse().expect("an integer")),
            ["value", text] => crate::read::try_ty(text).unwrap_or_else(|_| Ty::symbol(Symbol::new(text))),
            _ => return false,
        };
        self.0.push(Node::Type(ty));
        true
    }

    fn node(&self, number: &str) -> Node {
        self.0[number.parse::<usize>().expect("a node's number")]
    }

    fn ty(&self, number: &str) -> Ty {
        let Node::Type(ty) = self.node(number) else { panic!("node {number} is no type") };
        ty
    }

    fn types(&self, numbers: &[&str]) -> Vec<Ty> {
        numbers.iter().map(|number| self.ty(number)).collect()
    }
}
