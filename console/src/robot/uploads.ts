import type { Upload } from "watchbill/sdk";

const uploadOf = (file: File) =>
  new Promise<Upload>((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(reader.error);
    reader.onload = () => {
      const url = String(reader.result);
      resolve({ name: file.name, content_type: file.type, base64: url.split(";base64,")[1] ?? "" });
    };
    reader.readAsDataURL(file);
  });

export const uploadsOf = (files: File[]) => Promise.all(files.map(uploadOf));
