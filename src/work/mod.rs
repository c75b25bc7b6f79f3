//! From events to facts, and from facts to the state of a project's work.

pub mod facts;
