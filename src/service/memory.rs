//! One Markdown file for each settled session.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::episodes::Episode;
use super::{Result, Service, blocking, clean_line, page_size, projects};
use crate::model::{MemoriesQuery, Memory, MemoryList, Span, Timestamp, Zone, short_id};
use crate::processing::facts::gist::{clip, headline, one_line};
use crate::store::{Db, SessionFilter};

const FOLDER: &str = "episodes";
/// Only files that hold this are ever removed.
const SIGNATURE: &str = "\nRefs: session_id=";
const MAX_BULLETS: usize = 6;
const SLUG_BYTES: usize = 40;

impl Service {
    /// A session is settled once it has been quiet for `llm.quiet_seconds`, or has been summarised.
    pub async fn memories(&self, query: MemoriesQuery) -> Result<MemoryList> {
        let zone = self.zone(None)?;
        let mut db = self.store.read().await?;
        let places = projects::filter_named(&mut db, query.project.as_deref()).await?;
        let filter = SessionFilter {
            places,
            settled_by: Some(Timestamp::now() - self.settings.llm.quiet()),
            ..SessionFilter::real()
        };
        let sessions = db
            .sessions(&filter, page_size(query.limit, 100), query.offset.unwrap_or(0) as usize)
            .await?;
        let mut memories = Vec::new();
        for sessions in sessions.chunks(256) {
            memories.extend(
                self.episodes(&mut db, sessions.to_vec())
                    .await?
                    .iter()
                    .map(|episode| memory(episode, zone)),
            );
        }
        Ok(MemoryList { memories, total: db.count_sessions(&filter).await? })
    }

    pub async fn unsettled_sessions(&self, db: &mut Db) -> Result<u64> {
        let active =
            Span { since: Some(Timestamp::now() - self.settings.llm.quiet()), until: None };
        Ok(db.count_sessions(&SessionFilter { active, ..SessionFilter::default() }).await?)
    }

    /// Brings the configured folder up to date, if there is one.
    pub async fn sync_memory_folder(&self) -> Result<()> {
        let Some(folder) = self.settings.memory.folder.clone() else { return Ok(()) };
        let all = MemoryList::gather(None, |query| self.memories(query)).await?;
        blocking(move || Ok(write_memories(&folder, &all.memories, None)?)).await
    }
}

fn memory(episode: &Episode, zone: Zone) -> Memory {
    let (session, facts) = (&episode.session, &episode.facts);
    let summary = session.summary_details.as_deref().cloned().unwrap_or_default();

    let title = clean_line(session.headline());
    let exchanges = facts.conversation.exchanges.iter().filter(|exchange| exchange.is_substantial);
    let topic =
        summary.topic.or(exchanges.clone().next().map(|exchange| headline(&exchange.request, 100)));
    let outcome = summary
        .outcome
        .or(session.summary.clone())
        .or(episode.outcome().map(|last| clip(&last.outcome(), 220)));
    let mut bullets = summary.bullets;
    if bullets.is_empty() {
        bullets.extend(
            facts
                .work
                .commits
                .iter()
                .rev()
                .take(MAX_BULLETS / 2)
                .rev()
                .map(|commit| format!("Committed: {}", commit.subject)),
        );
        let told = exchanges.map(|exchange| {
            format!("{} → {}", clip(&exchange.request, 160), clip(&exchange.outcome(), 220))
        });
        bullets.splice(
            0..0,
            told.take(MAX_BULLETS - bullets.len())
                .map(|text| text.trim_end_matches([' ', '→']).to_owned())
                .collect::<Vec<_>>(),
        );
    }
    let own_tags = [session.place.project.clone(), Some(session.provider.clone())]
        .into_iter()
        .flatten()
        .collect();
    let tags: Vec<String> = if summary.tags.is_empty() { own_tags } else { summary.tags };
    let tags: Vec<_> = tags.iter().map(|tag| format!("'{}'", slug(tag))).collect();
    let date = zone.day_of(session.started_at);
    let content = format!(
        "# Episode: {title}\nDate: {date}\n{}\nTopic: {}\nOutcome: {}{SIGNATURE}{}\nTags: [{}]\n\nSummary:\n{}",
        project_line(session.place.project.as_deref().unwrap_or(super::reports::NO_PROJECT)),
        clean_line(topic.as_deref().unwrap_or(&title)),
        clean_line(outcome.as_deref().unwrap_or("Unknown")),
        session.id,
        tags.join(", "),
        bullets
            .iter()
            .take(MAX_BULLETS)
            .map(|bullet| format!("- {}\n", clean_line(bullet)))
            .collect::<String>(),
    );
    let path = format!("{FOLDER}/{date}/{}-{}.md", short_id(session.id), slug(&title));
    Memory { session_id: session.id, path, title, content }
}

fn project_line(project: &str) -> String {
    format!("Project: {}", one_line(project))
}

fn slug(text: &str) -> String {
    let text = text.to_lowercase();
    let slug = text
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    slug[..slug.floor_char_boundary(SLUG_BYTES)].trim_end_matches('-').to_owned()
}

/// Makes `folder` hold exactly these memories, of one project if that is named. Files that
/// Longhouse did not write are left alone.
pub fn write_memories(folder: &Path, memories: &[Memory], project: Option<&str>) -> io::Result<()> {
    let mut kept = HashSet::new();
    for memory in memories {
        // The paths may come from another machine.
        let is_plain = |part: &str| {
            !part.starts_with('.')
                && !part.is_empty()
                && part.chars().all(|letter| letter.is_alphanumeric() || "-+.".contains(letter))
        };
        if !memory.path.starts_with(FOLDER) || !memory.path.split('/').all(is_plain) {
            return Err(io::Error::other("the server sent an unsafe file name"));
        }
        let path: PathBuf = folder.join(&memory.path);
        if fs::read(&path).ok().is_none_or(|old| old != memory.content.as_bytes()) {
            let day = path.parent().unwrap_or(folder);
            fs::create_dir_all(day)?;
            let mut file = tempfile::NamedTempFile::new_in(day)?;
            file.write_all(memory.content.as_bytes())?;
            file.persist(&path)?;
        }
        kept.insert(path);
    }
    let heading = project.map(|project| format!("\n{}\n", project_line(project)).to_lowercase());
    let is_ours = |text: String| {
        text.contains(SIGNATURE)
            && heading.as_ref().is_none_or(|heading| text.to_lowercase().contains(heading))
    };
    for entry in
        walkdir::WalkDir::new(folder.join(FOLDER)).min_depth(2).max_depth(2).into_iter().flatten()
    {
        let path = entry.path();
        if !kept.contains(path)
            && path.extension().is_some_and(|end| end == "md")
            && fs::read_to_string(path).is_ok_and(is_ours)
        {
            fs::remove_file(path)?;
            // Fails, as it should, unless the day's folder is now empty.
            let _ = path.parent().map(fs::remove_dir);
        }
    }
    Ok(())
}
