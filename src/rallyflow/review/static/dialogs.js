// A small form over the page.

/**
 * Show the dialog with this id, with these values by the inputs' names. `onSave` is given the new ones.
 * If it throws, the dialog stays and says why.
 */
export function askInDialog(id, values, onSave) {
  const dialog = document.getElementById(id);
  const [form, failure] = [dialog.querySelector("form"), dialog.querySelector(".failure")];
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  failure.textContent = "";
  form.elements.cancel.onclick = () => dialog.close();
  form.onsubmit = async (submit) => {
    submit.preventDefault();
    try {
      await onSave(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      failure.textContent = error.message;
    }
  };
  dialog.showModal();
  dialog.querySelector("input").select();
}
