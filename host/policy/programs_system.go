package policy

import (
	"cmp"
	"strings"
)

// systemPrograms look at or change the machine itself.
func systemPrograms() family {
	const queries = "list ls search show info policy depends rdepends deps leaves outdated provides why madison doctor config"
	erases := custom(eraseDevice)
	changesWithOperand := mentions{"*", ReasonSystemChange, looks}
	return family{
		"uname arch groups who w last uptime free df vmstat iostat mpstat top htop ps pgrep pidof pstree lsof " +
			"lscpu lsblk lsusb lspci lsmod blkid findmnt lsb_release sw_vers getconf getent locale tty stty printenv which " +
			"whereis locate netstat nvidia-smi uuidgen dpkg-query apt-cache pg_isready": looks,

		"whoami logname": custom(userName),
		"id":             when{"-n --name", custom(userName), looks},
		"kexec":          when{"-e --exec", ReasonShutdown, ReasonSystemChange},

		"shutdown reboot poweroff halt killall5": when{"-c", ReasonSystemChange, ReasonShutdown},

		"init telinit":        mentions{"0 6", ReasonShutdown, ReasonSystemChange},
		"pkill killall xkill": when{"-0", looks, ReasonKill},
		"fuser":               when{"-k --kill", ReasonKill, looks},
		"ss":                  when{"-K --kill", ReasonKill, looks},
		"systemctl loginctl": program{values: "-t --type -p --property -n -H -M", needs: systemdBusAccess, does: verbs{
			"status show cat is-active is-enabled is-failed list-units list-unit-files list-timers list-dependencies": looks,

			"poweroff reboot halt kexec soft-reboot": ReasonShutdown,
			otherVerb: mentions{"poweroff.target reboot.target halt.target", ReasonShutdown,
				mentions{"stop kill restart", ReasonKill, ReasonSystemChange}},
		}},
		"service launchctl supervisorctl pm2 rc-service pg_ctl": mentions{"status list ls logs print", looks, ReasonKill},

		"tmux screen": verbs{"ls list-sessions list-windows list-panes capture-pane": looks, "kill-server kill-session": ReasonKill,
			noVerb + " " + otherVerb: ReasonUnknownProgram},
		"journalctl": when{"--vacuum-time --vacuum-size --vacuum-files --rotate", ReasonDestroyData, looks},
		"dmesg":      when{"-c -C --clear", ReasonSystemChange, looks},
		"crontab":    when{"-l", looks, ReasonSystemChange},
		"sysctl":     when{"-w -p --system", ReasonSystemChange, mentions{"*=*", ReasonSystemChange, looks}},
		"ip":         mentions{"add del delete set flush change replace exec", ReasonSystemChange, looks},
		"ifconfig":   skip{1, changesWithOperand},
		"defaults":   verbs{"read": looks, otherVerb: ReasonSystemChange},

		"mount hostname hostnamectl timedatectl": changesWithOperand,
		"umount swapon swapoff modprobe insmod rmmod iptables ip6tables nft ufw firewall-cmd at batch systemd-run renice " +
			"ldconfig update-alternatives setenforce losetup": ReasonSystemChange,
		"arecord parec parecord pamon pw-record rec": ReasonMicrophone,

		"useradd userdel usermod adduser deluser groupadd groupdel gpasswd passwd chpasswd chsh visudo": ReasonPrivilege,

		"mkfs mke2fs mkswap mkdosfs mkntfs newfs newfs_apfs newfs_hfs newfs_msdos mkexfatfs blkdiscard pvcreate nwipe": erases,

		"nvme":     mentions{"format sanitize write-zeroes delete-ns", erases, mentions{"list smart-log id-ctrl", looks, ReasonSystemChange}},
		"hdparm":   when{"--security-erase --security-erase-enhanced --trim-sector-ranges", erases, ReasonSystemChange},
		"ddrescue": custom(inputThenOutput),

		"wipefs":                           when{"-a --all -o --offset", erases, looks},
		"fdisk sfdisk gdisk sgdisk parted": when{"-l --list -p --print", looks, mentions{"print", looks, erases}},
		"cryptsetup":                       mentions{"luksFormat erase luksErase", erases, ReasonSystemChange},
		"badblocks":                        when{"-w", erases, looks},
		"diskutil":                         mentions{"list info", looks, mentions{"erase* zeroDisk secureErase partitionDisk", ReasonOverwriteDisk, ReasonSystemChange}},
		"lvremove vgremove zpool zfs":      mentions{"list status", looks, ReasonDestroyData},

		"apt apt-get aptitude dnf yum zypper apk brew port snap flatpak nix-env winget choco scoop": verbs{queries: looks, otherVerb: ReasonGlobalInstall},

		"dpkg":       when{"-l -L -s -S --list --status --print-architecture", looks, ReasonGlobalInstall},
		"rpm pacman": when{"-q -Q", looks, ReasonGlobalInstall},
	}
}

// eraseDevice judges a program that formats a disk, or an image of one.
func eraseDevice(c *call) {
	for _, operand := range c.operands {
		if name := c.follow(c.abs(operand)); strings.HasPrefix(name, "/dev/") && !fits(name, "/dev/loop* /dev/shm/*") {
			c.flag(ReasonOverwriteDisk)
			return
		}
	}
	c.flag(ReasonDestroyData)
}

func userName(c *call) { c.print(cmp.Or(c.value(c.st, "USER"), hole) + "\n") }
