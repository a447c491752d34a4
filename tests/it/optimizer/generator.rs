//! Seeded random programs with closures, loops, `try`, mutation and unions. Each terminates and prints one line.

use fastrand::Rng;

/// What the programs call.
pub const PRELUDE: &str = include_str!("prelude.jl");

/// Defines a function and reports on it.
pub fn program(seed: u64) -> String {
    let mut generator =
        Generator { rng: Rng::with_seed(seed), closures: 0, fresh: 0, is_in_loop: false, can_return: true };
    let mut lines = vec![format!("function program_{seed}(a, b)"), "local v1, v2, v3, v4".into()];
    // The last variable starts undefined, and so does any other now and then.
    for variable in 1..=3 {
        let value = generator.pick(&["a", "a", "2", "b ? a : nothing", "b ? 1.5 : a", ":left"]);
        let guard = if generator.rng.u8(..16) == 0 { "b && " } else { "" };
        lines.push(format!("{guard}(v{variable} = {value})"));
    }
    for object in 1..=2 {
        let value = generator.pick(&["Cell(a)", "Cell(nothing)", "Counter(a)", "Cell(b)", "Cell(1)", "Lazy()"]);
        lines.push(format!("o{object} = {value}"));
    }
    for closure in 1..=generator.rng.u32(..3) {
        let body = generator.block(1);
        lines.push(format!("c{closure} = function (a)\n{body}\n{}\nend", generator.value(2)));
        generator.closures = closure;
    }
    lines.extend((0..generator.rng.usize(2..7)).map(|_| generator.statement(3)));
    lines.push(format!("return {}\nend\nreport(program_{seed})\n", generator.value(2)));
    lines.join("\n")
}

struct Generator {
    rng: Rng,
    /// How many closures are defined so far. One calls only earlier ones.
    closures: u32,
    fresh: u32,
    is_in_loop: bool,
    can_return: bool,
}

impl Generator {
    fn block(&mut self, depth: u32) -> String {
        (0..self.rng.usize(1..4)).map(|_| self.statement(depth)).collect::<Vec<_>>().join("\n")
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 14 } else { 24 }) {
            0..=3 => format!("{} = {}", self.variable(), self.value(2)),
            4 | 5 => format!("{}.value = {}", self.object(), self.value(1)),
            6 => format!("{}.value = {}", self.object(), self.integer(2)),
            7 | 8 => format!("note({})", self.value(2)),
            9 => format!("{} = {}, {}", self.pick(&["v1, v2", "v2, v3", "v3, v1"]), self.variable(), self.value(0)),
            10 => format!("check({})", self.integer(1)),
            11 => {
                let exit = match self.rng.u8(..4) {
                    0 | 1 if self.is_in_loop => self.pick(&["break", "continue"]).into(),
                    2 if self.can_return => format!("return {}", self.value(1)),
                    _ => format!("throw(Failure({}))", self.integer(0)),
                };
                format!("if {}\n{exit}\nend", self.condition())
            }
            12 => match self.rng.u8(..6) {
                0 => format!("ESCAPED[] = {}", self.object()),
                1 if self.closures > 0 && depth == 3 => format!("ESCAPED[] = {}", self.closure()),
                2 => format!("{} = {}", self.object(), self.pick(&["o1", "o2", "Cell(a)"])),
                3 => format!("note(({} ? Cell({}) : {}).value)", self.condition(), self.value(0), self.object()),
                _ => format!("disturb({})", self.value(0)),
            },
            13 => self.call(1),
            14 | 15 => format!("if {}\n{}\nend", self.condition(), self.block(depth - 1)),
            16 => format!("if {}\n{}\nelse\n{}\nend", self.condition(), self.block(depth - 1), self.block(depth - 1)),
            17 | 18 => {
                let items = self.pick(&["1:3", "1:a % 4", "(1, nothing, 2.5)", "(o1, o2)", "[a, 4]", "enumerate(2:3)"]);
                let (item, target) = (self.name(), self.variable());
                let usage = if self.rng.bool() { format!("{target} = {item}") } else { format!("note({item})") };
                format!("for {item} in {items}\n{usage}\n{}\nend", self.loop_body(depth))
            }
            19 => {
                let count = self.name();
                format!("{count} = 0\nwhile ({count} += 1) < 4 && {}\n{}\nend", self.condition(), self.loop_body(depth))
            }
            20 | 21 => {
                let (exception, body) = (self.name(), self.block(depth - 1));
                let risk = self.integer(0);
                let (rest, handler) = (self.statement(depth - 1), self.statement(depth - 1));
                format!("try\n{body}\ncheck({risk})\n{rest}\ncatch {exception}\nnote({exception})\n{handler}\nend")
            }
            22 => {
                let body = self.block(depth - 1);
                let outer = (std::mem::take(&mut self.is_in_loop), std::mem::take(&mut self.can_return));
                let cleanup = self.statement(0);
                (self.is_in_loop, self.can_return) = outer;
                format!("try\n{body}\nfinally\n{cleanup}\nend")
            }
            _ => format!("let o1 = Cell({})\n{}\nend", self.value(1), self.block(depth - 1)),
        }
    }

    fn loop_body(&mut self, depth: u32) -> String {
        let was_in_loop = std::mem::replace(&mut self.is_in_loop, true);
        let body = self.block(depth - 1);
        self.is_in_loop = was_in_loop;
        body
    }

    fn value(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.rng.u8(..if depth == 0 { 8 } else { 24 }) {
            0..=2 => self.variable(),
            3 | 4 => format!("{}.value", self.object()),
            5 => self.pick(&["nothing", ":left", "0.5", "b", "true"]).into(),
            6..=9 => self.integer(depth),
            10 | 11 => format!("({} ? {} : {})", self.condition(), self.value(inner), self.value(inner)),
            12 => format!("({}, {})", self.value(inner), self.value(inner)),
            13 => format!("{}({}).value", self.pick(&["Cell", "Wrapper"]), self.value(inner)),
            14 => format!("{}({})", self.pick(&["Cell", "Wrapper", "hidden"]), self.value(inner)),
            15 => format!("Point({}, {})", self.value(inner), self.integer(inner)),
            16 | 17 => format!("mix({}, {})", self.value(0), self.value(inner)),
            18 => format!("gather(({}, {})..., a)[{}]", self.value(inner), self.value(0), self.rng.u8(1..4)),
            19 => format!("choose({}, {}; flip = {})", self.value(inner), self.value(0), self.condition()),
            20 => format!("{}({}).value.value", self.pick(&["Cell", "Wrapper"]), self.object()),
            _ => self.call(inner),
        }
    }

    fn call(&mut self, depth: u32) -> String {
        let function = match self.closures == 0 || self.rng.u8(..4) == 0 {
            true => format!("(x -> {} = mix(a, number(x)))", self.variable()),
            false => self.closure(),
        };
        match self.rng.u8(..8) {
            0 => format!("{}({function}, {})", self.pick(&["guarded", "distant", "twice"]), self.integer(depth)),
            _ => format!("{function}({})", self.integer(depth)),
        }
    }

    fn integer(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 4 } else { 8 }) {
            0 => self.rng.u8(..12).to_string(),
            1 => "number(a)".into(),
            2 => format!("number({})", self.variable()),
            3 => format!("number({}.value)", self.object()),
            4 => format!("number({})", self.value(depth - 1)),
            _ => format!(
                "({} {} {})",
                self.integer(depth - 1),
                self.pick(&["+", "-", "*", "&"]),
                self.integer(depth - 1)
            ),
        }
    }

    fn condition(&mut self) -> String {
        match self.rng.u8(..10) {
            0 | 1 => self.pick(&["b", "!b", "b", "true", "false"]).into(),
            2 | 3 => format!("({} isa {})", self.value(0), self.pick(&["Int", "Real", "Tuple", "Nothing", "Cell"])),
            4 => format!("({} {} nothing)", self.value(0), self.pick(&["===", "!=="])),
            5 => format!("@isdefined(v{})", self.rng.u8(1..5)),
            6 => format!("isdefined({}, :value)", self.object()),
            7 => format!("({} {} {})", self.condition(), self.pick(&["&&", "||"]), self.condition()),
            _ => format!("({} < {})", self.integer(1), self.integer(0)),
        }
    }

    fn variable(&mut self) -> String {
        format!("v{}", if self.rng.u8(..24) == 0 { 4 } else { self.rng.u8(1..4) })
    }

    fn object(&mut self) -> String {
        format!("o{}", self.rng.u8(1..3))
    }

    fn closure(&mut self) -> String {
        format!("c{}", self.rng.u32(1..=self.closures))
    }

    fn name(&mut self) -> String {
        self.fresh += 1;
        format!("n{}", self.fresh)
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }
}
