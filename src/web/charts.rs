//! Charts as SVG, whose sizes are attributes: the pages' policy allows no inline style.

use std::collections::HashMap;

use chrono::{Datelike, Days, NaiveDate};
use maud::{Markup, html};

use super::links;
use crate::present::counted;
use crate::wire::Timeline;

pub const CALENDAR_WEEKS: u64 = 22;
/// From one square of the calendar to the next.
const PITCH: usize = 16;
const SHADES: u64 = 4;

pub fn days_before(day: NaiveDate, days: u64) -> NaiveDate {
    day.checked_sub_days(Days::new(days)).unwrap_or(day)
}

pub fn sessions_by_day(timeline: &Timeline) -> HashMap<NaiveDate, u64> {
    let days = timeline.days.iter();
    days.filter_map(|day| Some((day.date.parse().ok()?, day.session_count))).collect()
}

fn percent(value: u64, largest: u64) -> String {
    let share = 100.0 * value as f64 / largest.max(1) as f64;
    format!("{:.1}", if value == 0 { 0.0 } else { share.max(1.0) })
}

/// A day's mark leads to its digest, if anything happened then.
fn day_mark(day: NaiveDate, value: u64, figure: &str, shape: Markup) -> Markup {
    html! {
        @if value == 0 { (shape) } @else {
            a href=(links::digest(day)) tabindex="-1" {
                title { (day.format("%a %-d %b %Y")) ": " (figure) }
                (shape)
            }
        }
    }
}

pub fn bars(rows: Vec<(Markup, u64)>, figure: impl Fn(u64) -> String) -> Markup {
    let largest = rows.iter().map(|(_, value)| *value).max().unwrap_or(0);
    html! {
        ul.bars {
            @for (label, value) in rows {
                li {
                    span { (label) }
                    span.figure { (figure(value)) }
                    svg aria-hidden="true" {
                        rect width={ (percent(value, largest)) "%" } height="100%" rx="2" {}
                    }
                }
            }
        }
    }
}

pub fn columns(title: &str, days: &[(NaiveDate, u64)], figure: impl Fn(u64) -> String) -> Markup {
    let largest = days.iter().map(|(_, value)| *value).max().unwrap_or(0);
    let labelled = [days.first(), days.get(days.len() / 2), days.last()];
    html! {
        section {
            header { h2 { (title) } span.meta { "peak " (figure(largest)) } }
            svg.daily viewBox={ "0 0 " (days.len()) " 100" } preserveAspectRatio="none"
                role="group" aria-label=(title) {
                // Upside down, so that columns grow from the axis.
                g transform="matrix(1 0 0 -1 0.12 100)" {
                    @for (index, (day, value)) in days.iter().enumerate().filter(|(_, day)| day.1 > 0) {
                        (day_mark(*day, *value, &figure(*value), html! {
                            rect x=(index) width="0.76" height=(percent(*value, largest)) {}
                        }))
                    }
                }
            }
            p.axis { @for (day, _) in labelled.into_iter().flatten() { span { (day.format("%-d %b")) } } }
        }
    }
}

/// A column for each week up to `last`, Monday at the top.
pub fn calendar(timeline: &Timeline, last: NaiveDate) -> Markup {
    let counts = sessions_by_day(timeline);
    let largest = counts.values().copied().max().unwrap_or(1).max(SHADES);
    let weekday = u64::from(last.weekday().num_days_from_monday());
    let first = days_before(last, (CALENDAR_WEEKS - 1) * 7 + weekday);
    let weeks = CALENDAR_WEEKS as usize;
    html! {
        svg.calendar viewBox={ "0 0 " (weeks * PITCH) " " (8 * PITCH) } role="group"
            aria-label="Sessions by day" {
            @for (index, day) in first.iter_days().take_while(|day| *day <= last).enumerate() {
                @let (week, row) = (index / 7, index % 7);
                @let count = counts.get(&day).copied().unwrap_or(0);
                @if row == 0 && day.day() <= 7 && week + 1 < weeks {
                    text x=(week * PITCH) y="10" { (day.format("%b")) }
                }
                (day_mark(day, count, &counted(count, "session"), html! {
                    rect class={ "shade-" ((count * SHADES).div_ceil(largest)) } x=(week * PITCH)
                        y=((row + 1) * PITCH) width=(PITCH - 3) height=(PITCH - 3) rx="3" {}
                }))
            }
        }
    }
}
