//! The instances that Julia ships compiled. They are in a file of their own, since few commands need them.

use ir::Method;
use types::Ty;

use super::Image;
use crate::format::{Cursor, Section, Table};

/// Julia's precompiled instances, numbered from 0, with its own backedges.
#[derive(Clone, Copy)]
pub struct Precompiled(pub(crate) &'static Image);

#[derive(Clone, Debug)]
pub struct PrecompiledInstance {
    pub method: Method,
    pub signature: Ty,
    /// An instance without code only stands for its method at call sites.
    pub has_code: bool,
    pub callers: Vec<Backedge>,
}

#[derive(Clone, Copy, Debug)]
pub struct Backedge {
    /// The number of the instance that depends on the lookup.
    pub caller: u32,
    /// What an `invoke` or a method-table edge looked up. A dispatch edge looked up its callee's signature.
    pub signature: Option<Ty>,
}

impl Precompiled {
    pub fn count(self) -> u32 {
        self.0.file.count(Table::Instances)
    }

    /// The method alone, without decoding the instance's types. The instances of a method are adjacent.
    pub fn method(self, number: u32) -> Method {
        Image::system().method(self.0.file.record(Table::Instances, number).number())
    }

    pub fn instance(self, number: u32) -> PrecompiledInstance {
        let record = &mut self.0.file.record(Table::Instances, number);
        PrecompiledInstance {
            method: Image::system().method(record.number()),
            signature: self.0.ty(record.number()),
            has_code: record.flag(),
            callers: self.edges(record),
        }
    }

    /// The calls that no method, or none that covers them, matches.
    pub fn table_edges(self) -> Vec<Backedge> {
        self.edges(&mut Cursor(self.0.file.section(Section::About)))
    }

    fn edges(self, record: &mut Cursor) -> Vec<Backedge> {
        record.list(|record| Backedge { caller: record.number(), signature: record.optional().map(|ty| self.0.ty(ty)) })
    }
}
