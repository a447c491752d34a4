//! Installed dependencies come from images that follow the manifest.

use std::fs;
use std::path::Path;
use std::process::Command;

use expect_test::expect;
use image::{Image, Options};
use tempfile::TempDir;

const UUID: &str = "7c1d5a2e-0b6f-4f3a-9d58-3e6a1c2b4d70";
const DATES: &str = "ade2ca70-3891-5945-98fb-dc099432e06a";

/// Has what the system image lacks: an opaque closure, an unused `where`, an overlay, and a constant shared with Base.
const SOURCE: &str = "module Gauges
    struct Gauge{T} level::T end
    reading(gauge::Gauge) = READING
    Base.length(::Gauge) = 0x01
    adder(x::Int) = Base.Experimental.@opaque (y::Int) -> x + y
    second(::Vector{B}) where {A, B} = B
    const HUGE = big(2)^100
    const PATHS = Base.LOAD_PATH
    const NAMES = Dict(Gauge{Int} => :whole, Float64 => :real)
    Base.Experimental.@MethodTable(TABLE)
    Base.Experimental.@overlay TABLE Base.sin(::Float64) = nothing
    function age end
    end";
const EXTENSION: &str = "module GaugesDates
    using Gauges, Dates
    Gauges.age(::Gauges.Gauge) = Day(1)
    end";

struct Project(TempDir);

impl Project {
    /// Installs a version of the package into the depot as Pkg would, and names it in the manifest.
    fn install(&self, tree: &str, source: &str) {
        let code = "print(Base.version_slug(Base.UUID(ARGS[1]), Base.SHA1(ARGS[2])))";
        let mut julia = Command::new(Image::julia_program());
        let slug = julia.args(["--startup-file=no", "--compile=min", "-e", code, UUID, tree]).output().unwrap().stdout;
        let package = Path::new("depot/packages/Gauges").join(String::from_utf8(slug).unwrap());
        let links = |prefix: &str| {
            format!("[{prefix}weakdeps]\nDates = \"{DATES}\"\n[{prefix}extensions]\nGaugesDates = \"Dates\"\n")
        };
        self.write(package.join("Project.toml"), &format!("name = \"Gauges\"\nuuid = \"{UUID}\"\n{}", links("")));
        self.write(package.join("src/Gauges.jl"), source);
        self.write(package.join("ext/GaugesDates.jl"), EXTENSION);
        self.write("app/Project.toml", &format!("[deps]\nGauges = \"{UUID}\"\nDates = \"{DATES}\"\n"));
        let gauges =
            format!("[[deps.Gauges]]\nuuid = \"{UUID}\"\ngit-tree-sha1 = \"{tree}\"\n{}", links("deps.Gauges."));
        let stdlibs = format!(
            "[[deps.Dates]]\nuuid = \"{DATES}\"\ndeps = [\"Printf\"]\n\
             [[deps.Printf]]\nuuid = \"de0858da-6303-5e67-8744-51eddeeeb8d7\"\n"
        );
        self.write("app/Manifest.toml", &format!("manifest_format = \"2.0\"\n{stdlibs}{gauges}"));
    }

    fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// What the command prints, and how many times it exported.
    fn julienne(&self, arguments: &[&str]) -> (String, usize) {
        let depots = std::env::join_paths([self.0.path().join("depot"), "".into()]).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_julienne"));
        command.args(arguments).arg("--julia").arg(Image::julia_program()).current_dir(self.0.path().join("app"));
        let output = command
            .env("JULIA_DEPOT_PATH", depots)
            .env("JULIENNE_CACHE", self.0.path().join("cache"))
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        let (exports, problems): (Vec<_>, Vec<_>) = errors.lines().partition(|line| line.starts_with("Exporting"));
        (String::from_utf8_lossy(&output.stdout).into_owned() + &problems.join("\n"), exports.len())
    }
}

#[test]
fn a_dependency_is_exported_once_for_each_version() {
    Image::load(&Options::default()).unwrap();
    let project = Project(TempDir::with_prefix("julienne é ").unwrap());
    project.install(&"1".repeat(40), &SOURCE.replace("READING", "1"));
    project.write(
        "app/main.jl",
        "using Gauges, Dates
         gauge = Gauges.Gauge(2)
         println((Gauges.reading(gauge), length(gauge), Gauges.adder(1)(2), Gauges.second([1.0]), Gauges.age(gauge)))
         println((Gauges.HUGE + 1, Gauges.PATHS === LOAD_PATH, Gauges.NAMES[Gauges.Gauge{Int}]))",
    );
    let (printed, _) = project.julienne(&["run", "main.jl"]);
    expect![[r#"
        (1, 0x01, 3, Float64, Day(1))
        (1267650600228229401496703205377, true, :whole)
    "#]]
    .assert_eq(&printed);

    let (overlaid, exports) = project.julienne(&["infer", "main.jl", "-c", "sin(1.0)", "--overlay", "Gauges.TABLE"]);
    assert!(overlaid.contains("-> Nothing") && exports == 0, "{overlaid}, {exports} exports");

    project.install(&"2".repeat(40), &SOURCE.replace("READING", "1.5"));
    let (changed, _) = project.julienne(&["infer", "main.jl", "-c", "Gauges.reading(::Gauges.Gauge)"]);
    assert!(changed.contains("-> Float64"), "{changed}");

    project.install(&"3".repeat(40), "module Gauges\nerror(\"out of order\")\nend");
    let (broken, _) = project.julienne(&["check", "main.jl"]);
    assert!(broken.contains("out of order"), "{broken}");
}
