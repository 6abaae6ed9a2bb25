/* The guest's first process: loads the module, runs the command, and hands over the files. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "command.h"

static void mount_file_systems(void) {
    static const char* const mounts[][2] = {
        {"devtmpfs", "/dev"},
        {"devpts", "/dev/pts"},
        {"tmpfs", "/dev/shm"},
        {"proc", "/proc"},
        {"sysfs", "/sys"},
        {"debugfs", "/sys/kernel/debug"},
        {"tracefs", "/sys/kernel/tracing"},
    };
    for (size_t i = 0; i < sizeof mounts / sizeof *mounts; ++i) {
        /* A kernel may lack some. Whatever needs one will say so. */
        mkdir(mounts[i][1], ACCESSPERMS);
        mount(mounts[i][0], mounts[i][1], mounts[i][0], 0, NULL);
    }
    must(symlink("/proc/self/fd", "/dev/fd") | symlink("fd/0", "/dev/stdin") |
             symlink("fd/1", "/dev/stdout") | symlink("fd/2", "/dev/stderr"),
         "/dev (CONFIG_DEVTMPFS)");
}

/* The list ends with a null pointer. */
static char** read_words(const char* path) {
    FILE* file = fopen(path, "re");
    must(file == NULL ? -1 : 0, path);
    char** words = NULL;
    for (size_t count = 0;; ++count) {
        words = (char**)reallocarray((void*)words, count + 1, sizeof *words);
        must(words == NULL ? -1 : 0, path);
        words[count] = NULL;
        if (getdelim(&words[count], &(size_t){0}, '\0', file) < 0) {
            words[count] = NULL;
            fclose(file);
            return words;
        }
    }
}

static void write_text(const char* path, const char* text) {
    const int file = (int)must(open(path, O_WRONLY), path);
    must(write(file, text, strlen(text)), path);
    close(file);
}

static void load_module(struct link* link) {
    const int module = open(GUEST_MODULE_FILE, O_RDONLY);
    if (module >= 0 && syscall(SYS_finit_module, module, "", 0) != 0) {
        link_call_with_text(link, GUEST_LOAD_FAILED, strerror(errno));
    }
    close(module);
}

static void send_sections(struct link* link) {
    FILE* lines = fmemopen(link->mailbox->up.data, GUEST_BOX_CAPACITY, "w");
    glob_t found = {0};
    glob("/sys/module/[!.]*/sections/?[!.]*", GLOB_PERIOD, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; ++i) {
        char address[32] = "";
        const int file = open(found.gl_pathv[i], O_RDONLY);
        if (read(file, address, sizeof address - 1) > 0) {
            fprintf(lines, "%s %s", basename(found.gl_pathv[i]), address);
        }
        close(file);
    }
    globfree(&found);
    const long size = ftell(lines);
    fclose(lines);
    link_call(link, GUEST_DEBUG, size);
}

/* GDB must learn where the module lies before it can stop in the probe. */
static void load_module_for_debugger(struct link* link) {
    write_text("/sys/bus/pci/drivers_autoprobe", "0");
    load_module(link);
    send_sections(link);
    write_text("/sys/bus/pci/drivers_autoprobe", "1");
    glob_t found = {0};
    glob("/sys/bus/pci/devices/*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; ++i) {
        write_text("/sys/bus/pci/drivers_probe", basename(found.gl_pathv[i]));
    }
    globfree(&found);
}

static void send_file(struct link* link, const char* path) {
    const int file = open(path, O_RDONLY | O_NONBLOCK);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0) {
        link_call_with_text(link, GUEST_FILE_END, strerror(errno));
        return;
    }
    if (S_ISREG(status.st_mode)) {
        ssize_t size;
        while ((size = read(file, link->mailbox->up.data, GUEST_BOX_CAPACITY)) > 0) {
            link_call(link, GUEST_FILE_DATA, size);
        }
        link_call_with_text(link, GUEST_FILE_END, size < 0 ? strerror(errno) : "");
    } else {
        link_call_with_text(link, GUEST_FILE_END, "it is not a regular file");
    }
    close(file);
}

int main(void) {
    mount_file_systems();
    char** command = read_words(GUEST_COMMAND_FILE);
    char** files_to_take = read_words(GUEST_TAKE_FILE);
    setenv("PATH", "/usr/bin:/bin:" GUEST_WORK_FOLDER, 1);
    setenv("HOME", GUEST_WORK_FOLDER, 1);
    must(chdir(GUEST_WORK_FOLDER), GUEST_WORK_FOLDER);

    struct link link = link_open();
    link_call(&link, GUEST_STARTED, 0);
    struct guest_settings settings;
    memcpy(&settings, link.mailbox->up.data, sizeof settings);
    if (settings.has_debugger) {
        load_module_for_debugger(&link);
    } else {
        load_module(&link);
    }

    const int status = run_command(&link, command, &settings);
    for (char** path = files_to_take; *path != NULL; ++path) {
        send_file(&link, *path);
    }
    link.mailbox->up.data[0] = (char)status;
    link_call(&link, GUEST_EXIT, 1);
    return status;
}
