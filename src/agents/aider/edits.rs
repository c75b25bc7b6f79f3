//! The edits in a reply: SEARCH/REPLACE blocks in a fence, with the file's name just before or
//! just inside it.

use crate::agents::tools::search_replace::{opens, rest_of_block};
use crate::model::{FileEdit, Passage, Role};

pub fn passages(role: Role, reply: &str) -> Option<Vec<Passage>> {
    if role != Role::Assistant || !reply.lines().any(opens) {
        return None;
    }
    let (mut passages, mut prose, mut path) = (Vec::new(), Vec::new(), None);
    let mut lines = reply.lines().peekable();
    while let Some(line) = lines.next() {
        if !opens(line) {
            prose.push(line);
            continue;
        }
        let changes = vec![rest_of_block(&mut lines)?];
        lines.next_if(|line| is_fence(line));
        // A further block for the same file need not name it again.
        path = take_file_name(&mut prose).or(path);
        passages.extend(take_text(&mut prose));
        passages.push(Passage::Edit(FileEdit { path: path.map(str::to_owned), changes }));
    }
    passages.extend(take_text(&mut prose));
    Some(passages)
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```")
}

fn take_file_name<'a>(prose: &mut Vec<&'a str>) -> Option<&'a str> {
    let was_fenced = prose.pop_if(|line| is_fence(line)).is_some();
    let name = prose.pop_if(|line| !line.trim().is_empty() && !line.ends_with(['.', ':']));
    prose.pop_if(|line| !was_fenced && is_fence(line));
    name.map(|name| name.trim().trim_matches(['`', '*']))
}

fn take_text(prose: &mut Vec<&str>) -> Option<Passage> {
    let text = std::mem::take(prose).join("\n");
    (!text.trim().is_empty()).then_some(Passage::Text(text))
}
