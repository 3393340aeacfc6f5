"""An interactive bash or zsh on a terminal, with perflaw's completions loaded."""
import os
import pty
import re
import select
import subprocess

# In both shells, Ctrl-G inserts every match, and Ctrl-T prints the line and clears it.
SETUP = {
    "bash": r"""
        source /usr/share/bash-completion/bash_completion
        show() { printf '<<%s>>' "$READLINE_LINE"; READLINE_LINE=; }
        bind '"\C-g": insert-completions'
        bind -x '"\C-t": show'
    """,
    "zsh": r"""
        fpath=($XDG_DATA_DIRS/zsh/site-functions $fpath)
        autoload compinit && compinit -u -D
        all() { _main_complete; compstate[insert]=all }
        show() { printf '<<%s>>' $BUFFER; BUFFER= }
        zle -C all complete-word all; zle -N show
        bindkey -e '^G' all '^T' show
    """,
}
START = {"bash": ["bash", "--rcfile", ".bashrc", "-i"], "zsh": ["zsh", "--no-globalrcs", "-i"]}
PATIENCE_S = 120


class Shell:
    def __init__(self, name, prefix, home):
        (home / f".{name}rc").write_text(SETUP[name] + "PS1='<<ready>>'\n")
        self.terminal, inner = pty.openpty()
        environment = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(home), "TERM": "dumb",
                       "XDG_DATA_DIRS": f"{prefix}/share"}
        self.process = subprocess.Popen(["setsid", "--ctty", *START[name]], cwd=home, env=environment,
                                        stdin=inner, stdout=inner, stderr=inner)
        os.close(inner)
        self.wait_for("<<(ready)>>")

    def wait_for(self, pattern):
        seen = ""
        while not (found := re.search(pattern, seen)):
            assert select.select([self.terminal], [], [], PATIENCE_S)[0], seen
            seen += os.read(self.terminal, 4096).decode()
        return found[1]

    def line_after(self, keys):
        os.write(self.terminal, f"{keys}\x14".encode())
        return self.wait_for("<<(perflaw[^>]*)>>").rstrip()

    def matches(self, line):
        """All that the last word of the line can become."""
        return set(self.line_after(f"{line}\x07").split()[line.count(" "):])

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)
