//! Passwords among a command's arguments. Flags such as `--password` are known by their name.

use memchr::memmem;

use super::shell;
use super::span::Span;
use super::value;
use super::wording;

type Flags = &'static [&'static str];

#[derive(Clone, Copy)]
enum Place {
    /// `-p value` or `-pvalue`
    After(Flags),
    /// `-pvalue` only, since `-p` alone asks for the password.
    Joined(Flags),
    /// `-u user:value`, with this sign before the password.
    WithUser(Flags, char),
    /// `-passin pass:value`, with this start.
    Marked(&'static str),
    /// So many words after one of these, flags not counted.
    Operand(Flags, usize),
    /// The last word, if there is one of these flags.
    Last(Flags),
}

pub struct Command {
    pub names: &'static [&'static str],
    place: Place,
}

const fn command(names: &'static [&'static str], place: Place) -> Command {
    Command { names, place }
}

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command(&["curl"], Place::WithUser(&["-u", "-su", "-U", "--user", "--proxy-user"], ':')),
    command(&["smbclient", "rpcclient"], Place::WithUser(&["-U", "--user"], '%')),
    command(&["lftp"], Place::WithUser(&["-u"], ',')),
    command(&["mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlsh", "mariadb", "mariadb-dump", "7z a", "7z x", "7za", "unrar"], Place::Joined(&["-p"])),
    command(&["sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "cqlsh", "cypher-shell", "rabbitmqadmin", "twine", "useradd", "usermod", "login"], Place::After(&["-p"])),
    command(&["redis-cli", "valkey-cli", "redis-benchmark"], Place::After(&["-a"])),
    command(&["sqlcmd", "bcp", "mosquitto_pub", "mosquitto_sub", "ipmitool", "zip", "unzip"], Place::After(&["-P"])),
    command(&["ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami", "add-generic-password", "add-internet-password"], Place::After(&["-w"])),
    command(&["plink", "pscp", "putty"], Place::After(&["-pw"])),
    command(&["ssh-keygen"], Place::After(&["-N", "-P"])),
    command(&["keytool", "jarsigner"], Place::After(&["-storepass", "-keypass"])),
    command(&["snmpwalk", "snmpget"], Place::After(&["-c", "-A", "-X"])),
    command(&["unlock-keychain", "create-keychain"], Place::After(&["-p"])),
    command(&["secret set"], Place::After(&["--body", "-b", "--value"])),
    command(&["secretsmanager"], Place::After(&["--secret-string"])),
    command(&["openssl enc"], Place::After(&["-k"])),
    command(&["openssl"], Place::Marked("pass:")),
    command(&["htpasswd", "mosquitto_passwd"], Place::Last(&["-b", "-cb", "-bc", "-nb", "-bn", "-Bb", "-bB", "-nbB", "-Bbn", "-Bbc", "-cbB", "-bcB"])),
    command(&["rabbitmqctl"], Place::Operand(&["add_user", "change_password"], 2)),
    command(&["mysqladmin", "nmcli"], Place::Operand(&["password"], 1)),
    command(&["redis-cli"], Place::Operand(&["AUTH", "auth", "requirepass"], 1)),
    command(&["mc alias"], Place::Operand(&["set"], 4)),
];

impl Place {
    /// One of these is in every command that has a password in this place.
    fn marks(&self) -> &[&'static str] {
        match self {
            Self::After(marks) | Self::Joined(marks) | Self::WithUser(marks, _) => marks,
            Self::Operand(marks, _) | Self::Last(marks) => marks,
            Self::Marked(mark) => std::slice::from_ref(mark),
        }
    }
}

/// A cheap test that holds whether or not the text is escaped. The command's name ends at `end`.
pub fn may_have_password(bytes: &[u8], end: usize, index: usize) -> bool {
    let reach = &bytes[end..bytes.len().min(end + 2 * shell::REACH)];
    let has = |mark: &&str| {
        memmem::find_iter(reach, mark)
            .any(|at| at > 0 && !reach[at - 1].is_ascii_alphanumeric() && reach[at - 1] != b'-')
    };
    matches!(reach.first(), Some(..=b' ' | b'"' | b'\\'))
        && COMMANDS[index].place.marks().iter().any(has)
}

pub fn find(text: &str, name_end: usize, index: usize) -> Option<Span> {
    let words: Vec<_> = shell::words(&text[name_end..]).collect();
    let after = |flags: Flags| words.iter().skip_while(|word| !flags.contains(word)).skip(1);
    let joined = |flags: Flags| {
        let rests =
            words.iter().flat_map(|word| flags.iter().filter_map(|it| word.strip_prefix(it)));
        let mut values = rests.map(|rest| rest.strip_prefix('=').unwrap_or(rest));
        values.find(|value| !value.is_empty())
    };
    let password = match COMMANDS[index].place {
        // A joined word may be another flag, as in `-port`.
        Place::After(flags) => after(flags)
            .next()
            .copied()
            .or_else(|| joined(flags).filter(|it| wording::is_made_up(it)))?,
        Place::Joined(flags) => joined(flags)?,
        Place::WithUser(flags, sign) => {
            let (user, password) =
                after(flags).next().copied().or_else(|| joined(flags))?.split_once(sign)?;
            if password.is_empty() && wording::is_generated(user) { user } else { password }
        }
        Place::Marked(mark) => words.iter().find_map(|word| word.strip_prefix(mark))?,
        Place::Operand(verbs, count) => {
            after(verbs).filter(|it| !it.starts_with('-')).nth(count - 1)?
        }
        Place::Last(flags) => after(flags).last()?,
    };
    let password = password.trim_start_matches('\\').trim_start_matches(['"', '\'']);
    let is_port = password.contains(':') && !password.contains(char::is_alphabetic);
    (!password.starts_with('-') && !is_port && value::is_password(password))
        .then(|| Span::over(text, password))
}
