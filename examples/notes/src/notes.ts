import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import type { Tool } from "@sidecar/sdk";

/** The app's own data: each note's text by its title, in one JSON file. */
export class Notes {
  readonly all: Map<string, string>;

  constructor(private file: string) {
    this.all = new Map(existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : []);
  }

  create(title: string, text: string): void {
    if (this.all.has(title)) throw new Error(`there is a note called "${title}" already; choose another title`);
    this.all.set(title, text);
    this.save();
  }

  delete(title: string): void {
    if (!this.all.delete(title)) throw new Error(`there is no note called "${title}"`);
    this.save();
  }

  private save(): void {
    writeFileSync(`${this.file}.new`, JSON.stringify([...this.all]));
    renameSync(`${this.file}.new`, this.file);
  }
}

export function noteTools(notes: Notes): Tool[] {
  const title = { type: "string", minLength: 1 };
  return [
    {
      name: "createNote",
      description: "Creates a note.",
      input_schema: { type: "object", properties: { title, text: { type: "string" } }, required: ["title", "text"] },
      effect: "write",
      target: "note/{title}",
      run({ title, text }: { title: string; text: string }) {
        notes.create(title, text);
        return { created: title };
      },
    },
    {
      name: "deleteNote",
      description: "Deletes a note for good.",
      input_schema: { type: "object", properties: { title }, required: ["title"] },
      effect: "destroy",
      target: "note/{title}",
      run({ title }: { title: string }) {
        notes.delete(title);
        return { deleted: title };
      },
    },
  ];
}
